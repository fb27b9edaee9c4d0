/* The dashboard's reading of events. The input is a run of records, each after a length of one byte; they get
 * their checksums here, and whatever is left over follows them as it is. */
#include "dataset/containers/tfrecord_frame.h"
#include "fuzz.h"
#include "insight/answers.h"

#include <stdio.h>
#include <stdlib.h>

static void write_events(const uint8_t *data, size_t size) {
    FILE *file = fopen(fuzz_write("tfevents", (hr_span){0}), "wb");
    if (!file) abort();
    while (size > 0 && data[0] < size) {
        size_t length = data[0];
        uint8_t head[HR_TFRECORD_HEAD], tail[HR_TFRECORD_TAIL];
        hr_store_u64le(head, length);
        hr_store_u32le(head + HR_TFRECORD_LENGTH, hr_tfrecord_checksum(head, HR_TFRECORD_LENGTH));
        hr_store_u32le(tail, hr_tfrecord_checksum(data + 1, length));
        fwrite(head, 1, sizeof head, file);
        fwrite(data + 1, 1, length, file);
        fwrite(tail, 1, sizeof tail, file);
        data += 1 + length;
        size -= 1 + length;
    }
    fwrite(data, 1, size, file);
    fclose(file);
}

/* Whatever is answered must be JSON. */
static void ask(insight_store *store, insight_question question) {
    insight_answer answer;
    hr_status status = insight_ask(store, &question, &answer, NULL);
    if (status == HR_OK && strcmp(answer.type, "application/json") == 0) {
        json_t *parsed =
            json_loadb((const char *)answer.body.data, answer.body.size, JSON_DECODE_INT_AS_REAL, NULL);
        if (!parsed) abort();
        json_decref(parsed);
    }
    hr_buffer_free(&answer.body);
}

static void ask_everything(insight_store *store, const insight_run *run) {
    ask(store, (insight_question){.route = "run", .run = "."});
    ask(store, (insight_question){.route = "graph", .run = "."});
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++) {
        const run_tag *tag = &RUN_ITEMS(run_tag, run->tags)[i];
        ask(store, (insight_question){"curve", ".", tag->name, .most = 2});
        ask(store, (insight_question){"curve", ".", tag->name, .from = 1, .to = 100});
        ask(store, (insight_question){"histograms", ".", tag->name, .most = 4});
        ask(store, (insight_question){"pictures", ".", tag->name, .most = 4});
        ask(store, (insight_question){"picture", ".", tag->name, .from = tag->images.last_place});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_events(data, size);
    insight_store store;
    if (store_open(fuzz_folder(), &store, NULL) != HR_OK) abort();
    store.most_buckets = 4;
    ask(&store, (insight_question){.route = "runs"});
    if (store_run_count(&store) > 0) ask_everything(&store, store_run(&store, 0));
    store_close(&store);
    return 0;
}
