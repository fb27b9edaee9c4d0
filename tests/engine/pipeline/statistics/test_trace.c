#include "core/cpu.h"
#include "engine/pipeline/statistics/trace.h"
#include "support/test.h"

TEST(a_full_trace_keeps_the_latest_events) {
    enum { EXTRA = 10, NAMES = 3 }; /* of the process, the consumer and the worker */
    hr_error err;
    hr_trace *trace = hr_trace_create();
    double start = hr_seconds();
    for (size_t i = 0; i < HR_TRACE_EVENTS + EXTRA; i++)
        hr_trace_add(trace, (hr_event){HR_EVENT_RUN, 1, start + (double)i, start + (double)i + 0.5, i});
    ASSERT_OK(hr_trace_write(trace, NULL, test_path("trace.json"), &err));
    hr_trace_free(trace);

    json_t *file = json_load_file(test_path("trace.json"), 0, NULL),
           *events = json_object_get(file, "traceEvents");
    ck_assert_uint_eq(json_array_size(events), NAMES + HR_TRACE_EVENTS);
    json_t *first = json_array_get(events, NAMES);
    ck_assert_int_eq(json_integer_value(json_object_get(json_object_get(first, "args"), "samples")), EXTRA);
    ck_assert_double_eq_tol(json_real_value(json_object_get(first, "dur")), 500000, 0.002);
    json_decref(file);
}
