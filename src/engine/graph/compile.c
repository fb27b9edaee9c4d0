#include "engine/graph/compile.h"

#include "core/nearest.h"
#include "engine/graph/passes.h"
#include "engine/graph/text.h"

#define ENTRY(name) {#name, hr_pass_##name},
static const struct {
    const char *name;
    void (*run)(hr_graph *graph, hr_device *device);
} passes[] = {HR_EACH_PASS(ENTRY)};

static hr_status check_names(hr_text_list names, hr_error *err) {
    for (size_t i = 0; i < names.count; i++) {
        hr_nearest nearest = {.wanted = names.values[i]};
        bool is_known = strcmp(names.values[i], "all") == 0;
        for (size_t p = 0; p < HR_COUNTOF(passes); p++) {
            is_known |= strcmp(names.values[i], passes[p].name) == 0;
            hr_nearest_offer(&nearest, passes[p].name);
        }
        if (!is_known) return hr_fail_unknown(err, "pass", &nearest);
    }
    return HR_OK;
}

static hr_status check(const void *params, hr_error *err) {
    const hr_compile_options *options = params;
    HR_TRY(check_names(options->without, err));
    return check_names(options->show, err);
}

#define NAME(name) " " #name ","
static const hr_param params[] = {
    {HR_PARAM(hr_compile_options, without, TEXTS), .fallback = "null",
     .doc = "The passes to switch off:" HR_EACH_PASS(NAME) " or all."},
    {HR_PARAM(hr_compile_options, show, TEXTS), .fallback = "null",
     .doc = "The passes after which to print the graph; with all, also before the first."},
    {HR_PARAM(hr_compile_options, recompute, BOOL), .fallback = "false",
     .doc = "Switches recomputation on, which keeps less for the backward pass and runs most of the forward "
            "pass twice."},
    {HR_PARAM(hr_compile_options, check_nan, BOOL), .fallback = "false",
     .doc = "Ends a run at the first operator that gives NaN, and names it."},
};

const hr_descriptor hr_compile_options_descriptor = {"compile", "The options of hr_graph_compile().",
                                                     HR_PARAMS(hr_compile_options, params), check};

static bool is_named(hr_text_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.values[i], name) == 0 || strcmp(names.values[i], "all") == 0) return true;
    return false;
}

/* Returns the text that "show" asks for. */
static const char *run_passes(hr_graph *graph, hr_device *device, const hr_compile_options *options) {
    hr_buffer text = {0};
    if (is_named(options->show, "all")) hr_graph_print(graph, "as built", &text);
    for (size_t p = 0; p < HR_COUNTOF(passes); p++) {
        bool is_on = passes[p].run != hr_pass_recomputation || options->recompute;
        if (is_on && !is_named(options->without, passes[p].name)) passes[p].run(graph, device);
        if (p > 0 && !is_named(options->without, "dead_code")) hr_pass_dead_code(graph, device);
        if (graph->status == HR_OK && is_named(options->show, passes[p].name))
            hr_graph_print(graph, passes[p].name, &text);
    }
    hr_buffer_append(&text, "", 1);
    const char *kept = text.failed ? NULL : hr_arena_text(&graph->arena, (const char *)text.data);
    if (!kept) hr_graph_fail_memory(graph);
    hr_buffer_free(&text);
    return kept;
}

static hr_status compile(hr_graph *graph, hr_device *device, const hr_compile_options *options, hr_plan **out,
                         hr_error *err) {
    if (!graph) return hr_fail_memory(err);
    HR_TRY(hr_graph_status(graph, err));
    if (!device) return hr_fail(err, HR_ERR_INVALID, "no device was given");
    if (graph->device)
        return hr_fail(err, HR_ERR_INVALID, "an eager graph has run already, and cannot be compiled");
    for (hr_graph *region = graph->next_region; region; region = region->next_region) {
        run_passes(region, device, options);
        HR_TRY(hr_graph_status(region, err));
    }
    const char *text = run_passes(graph, device, options);
    HR_TRY(hr_graph_status(graph, err));
    HR_TRY(hr_plan_create(graph, device->backend, &graph->arena, out, err));
    (*out)->device = device;
    (*out)->text = text;
    (*out)->checks_nan = options->check_nan;
    return HR_OK;
}

hr_status hr_graph_compile_with(hr_graph *graph, hr_device *device, const hr_compile_options *options,
                                hr_plan **out, hr_error *err) {
    hr_status status = compile(graph, device, options, out, err);
    if (status == HR_OK) return HR_OK;
    *out = NULL;
    hr_graph_free(graph);
    return status;
}

hr_status hr_graph_compile(hr_graph *graph, hr_device *device, const hr_arg *options, hr_plan **out,
                           hr_error *err) {
    hr_compile_options bound = {0};
    if (graph && graph->status == HR_OK)
        graph->status = hr_params_bind_args(&hr_compile_options_descriptor, options, &graph->arena, &bound,
                                            &graph->error);
    return hr_graph_compile_with(graph, device, &bound, out, err);
}
