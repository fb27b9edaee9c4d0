#include "dataset/tables/evidence.h"

enum { NUMBERS_PER_STRAY_TEXT = 10 };

void hr_evidence_add(hr_evidence *evidence, hr_cell_kind kind, hr_span text, uint64_t row) {
    evidence->kinds |= kind;
    evidence->numbers += (kind & HR_CELLS_NUMBER) != 0;
    if (kind & (HR_CELL_TEXT | HR_CELL_FOREIGN | HR_CELL_BOOL) && evidence->texts++ == 0)
        evidence->text = (hr_witness){.row = row, .excerpt = hr_cell_quote(text)};
    if (kind & (HR_CELLS_WITH_COMMA | HR_CELL_DOUBTFUL_POINT) && !evidence->marked.excerpt.text[0])
        evidence->marked = (hr_witness){.row = row, .excerpt = hr_cell_quote(text)};
}

static void keep_first(hr_witness *kept, const hr_witness *offered, size_t file) {
    if (kept->excerpt.text[0]) return;
    *kept = *offered;
    kept->file = file;
    kept->excerpt.text[sizeof kept->excerpt.text - 1] = '\0';
}

void hr_evidence_merge(hr_evidence *total, const hr_evidence *part, size_t file) {
    total->kinds |= part->kinds;
    total->numbers += part->numbers;
    total->texts += part->texts;
    keep_first(&total->text, &part->text, file);
    keep_first(&total->marked, &part->marked, file);
}

hr_dtype hr_evidence_type(const hr_evidence *evidence) {
    bool has_gaps = evidence->kinds & HR_CELL_MISSING;
    uint64_t kinds = evidence->kinds & ~(uint64_t)HR_CELL_MISSING;
    if (kinds == HR_CELL_BOOL) return has_gaps ? HR_F64 : HR_BOOL;
    if (kinds == 0 || kinds & ~(uint64_t)HR_CELLS_NUMBER) return HR_STRING;
    if (kinds & ~(uint64_t)HR_CELLS_WHOLE) return HR_F64;
    if (kinds & HR_CELL_HUGE) return HR_STRING;
    if (!has_gaps) return HR_I64;
    return kinds & HR_CELL_LARGE ? HR_STRING : HR_F64;
}

hr_error hr_witness_describe(const hr_witness *witness, const hr_sequential *source) {
    hr_error words;
    hr_error_set(&words, "%s: row %" PRIu64 " has \"%s\"", hr_file_path(source->files[witness->file].file),
                 witness->row, witness->excerpt.text);
    return words;
}

void hr_evidence_explain(const hr_evidence *evidence, const char *column, const hr_sequential *source) {
    const hr_observer *observer = &source->base.observer;
    if (hr_evidence_type(evidence) == HR_F64 && evidence->kinds & (HR_CELL_LARGE | HR_CELL_HUGE))
        hr_notice(observer,
                  "%s: column \"%s\" is float64, which rounds its whole numbers beyond 2^53; \"types\" can "
                  "choose another",
                  hr_file_path(source->files[0].file), column);
    if (hr_evidence_type(evidence) != HR_STRING || evidence->kinds & HR_CELL_PADDED) return;
    hr_error place = hr_witness_describe(&evidence->text, source);
    bool has_few_texts =
        evidence->texts == 1 || evidence->texts <= evidence->numbers / NUMBERS_PER_STRAY_TEXT;
    if (evidence->numbers && !evidence->texts)
        hr_notice(
            observer,
            "%s: column \"%s\" is text, because no number type holds all its values exactly; \"types\" can "
            "choose one",
            hr_file_path(source->files[0].file), column);
    else if (evidence->kinds & HR_CELL_FOREIGN && !(evidence->kinds & HR_CELL_TEXT))
        hr_notice(observer,
                  "%s, so column \"%s\" is text; if it is a number, give \"decimal\" or \"thousands\"",
                  place.message, column);
    else if (evidence->numbers && has_few_texts)
        hr_notice(
            observer,
            "%s, so column \"%s\" is text; with \"types\": [\"%s:float64\"] such a row is a bad row instead",
            place.message, column, column);
}
