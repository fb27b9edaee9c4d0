#include "engine/pipeline/replay/origins.h"

#include "engine/pipeline/replay/draws.h"
#include "engine/pipeline/replay/report.h"

#include <stdlib.h>
#include <string.h>

/* A join or a flat_map on the way down. */
typedef struct turn {
    const struct turn *above;
    const hr_node *node;
    uint64_t choice;
} turn;

static hr_status list_turns(const turn *last, json_t *list, hr_error *err) {
    if (!last) return HR_OK;
    HR_TRY(list_turns(last->above, list, err));
    json_t *entry;
    HR_TRY(hr_report_append_object(list, &entry, err));
    HR_TRY(hr_report_set(entry, "op", json_string(last->node->name), err));
    return hr_report_set(entry, last->node->join ? "input" : "piece", hr_report_count(last->choice), err);
}

/* A source names a row as "FILE: row N", as in every message. A path too long for one loses its end. */
static hr_status describe_row(const hr_source *source, uint64_t row, json_t *entry, hr_error *err) {
    static const char separator[] = ": row ";
    hr_error name = {""};
    source->methods->name_row(source, row, &name);
    char *last = NULL;
    for (char *found = strstr(name.message, separator); found; found = strstr(found + 1, separator))
        last = found;
    if (last) *last = '\0';
    HR_TRY(hr_report_set(entry, "file", hr_json_text(name.message), err));
    json_t *file_row = last ? hr_report_count(strtoull(last + strlen(separator), NULL, 10)) : json_null();
    HR_TRY(hr_report_set(entry, "file_row", file_row, err));
    return hr_report_set(entry, "row", hr_report_count(row), err);
}

static hr_status describe_pack(hr_evaluator *evaluator, const hr_node *pack, json_t *entry, hr_error *err) {
    const hr_ticket *ticket = evaluator->place.tickets[pack->id];
    json_t *segments, *segment;
    HR_TRY(hr_report_set_list(entry, "segments", &segments, err));
    for (size_t i = 0; i < ticket->member_count; i++) {
        const hr_member *member = &ticket->members[i];
        HR_TRY(hr_report_append_object(segments, &segment, err));
        HR_TRY(hr_report_set(segment, "start", hr_report_count(member->start), err));
        HR_TRY(hr_report_set(segment, "length", hr_report_count(member->length), err));
        /* Only the places beneath the pack change, so the walk above it can go on afterwards. */
        hr_evaluator_begin(evaluator, evaluator->plan->demand);
        hr_evaluator_redeem(evaluator, member->ticket);
        HR_TRY(hr_report_draws(evaluator, pack->inputs[0], pack->measure, segment, err));
        HR_TRY(hr_report_origins(evaluator, pack->inputs[0], segment, err));
    }
    return HR_OK;
}

static hr_status add_origin(hr_evaluator *evaluator, const hr_node *node, const turn *last, json_t *sources,
                            hr_error *err) {
    json_t *entry, *via;
    HR_TRY(hr_report_append_object(sources, &entry, err));
    HR_TRY(hr_report_set(entry, "op", json_string(node->name), err));
    HR_TRY(hr_report_set_list(entry, "via", &via, err));
    HR_TRY(list_turns(last, via, err));
    if (node->source) return describe_row(node->source, evaluator->place.at[node->id].index, entry, err);
    return describe_pack(evaluator, node, entry, err);
}

static hr_status walk(hr_evaluator *evaluator, const hr_node *node, const turn *last, json_t *sources,
                      hr_error *err) {
    if (node->source || node->stage == &hr_stage_pack) return add_origin(evaluator, node, last, sources, err);
    bool cuts = node->stage == &hr_stage_flat_map;
    for (size_t input = 0; input < node->input_count; input++) {
        if (!hr_place_passes_through(&evaluator->place, node, input)) continue;
        turn here = {last, node, cuts ? evaluator->place.choices[node->id] : input};
        HR_TRY(walk(evaluator, node->inputs[input], cuts || node->join ? &here : last, sources, err));
    }
    return HR_OK;
}

hr_status hr_report_origins(hr_evaluator *evaluator, const hr_node *node, json_t *report, hr_error *err) {
    json_t *sources;
    HR_TRY(hr_report_set_list(report, "sources", &sources, err));
    return walk(evaluator, node, NULL, sources, err);
}
