#include "transforms/vision/colour/tones.h"

typedef struct {
    uint8_t levels[HR_LEVELS];
} level_table;

typedef struct {
    uint32_t counts[HR_LEVELS];
} histogram;

static level_table unchanged(void) {
    level_table table;
    for (int level = 0; level < HR_LEVELS; level++) table.levels[level] = (uint8_t)level;
    return table;
}

static void map_all(const hr_edit *edit, const level_table *table) {
    edit->dsp->colour.look_up(edit->out, edit->in, hr_edit_bytes(edit), table->levels);
}

static void map_each_channel(const hr_edit *edit, const level_table tables[]) {
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) {
        for (int channel = 0; channel < edit->channels; channel++) {
            uint8_t *plane = stretch.planes[channel];
            edit->dsp->colour.look_up(plane, plane, stretch.count, tables[channel].levels);
        }
        hr_stretch_put(edit, &stretch);
    }
}

void hr_solarize(const hr_edit *edit, double low, double high) {
    level_table table;
    for (int level = 0; level < HR_LEVELS; level++)
        table.levels[level] = (uint8_t)(level >= low && level <= high ? 255 - level : level);
    map_all(edit, &table);
}

void hr_posterize(const hr_edit *edit, int bits) {
    level_table table;
    for (int level = 0; level < HR_LEVELS; level++) table.levels[level] = (uint8_t)(level & (0xFF00 >> bits));
    map_all(edit, &table);
}

/* AVX2 cannot scatter, so this has no kernel. Neighbours are often alike, and count in different lanes so
 * that none waits for another's increment. */
static void count_levels(const hr_edit *edit, histogram out[]) {
    enum { LANES = 12 };
    uint32_t lanes[LANES][HR_LEVELS + 16] = {0}; /* the surplus keeps equal levels from sharing a cache set */
    const uint8_t *in = edit->in;
    size_t count = hr_edit_bytes(edit), i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) lanes[lane][in[i + lane]]++;
    for (; i < count; i++) lanes[i % LANES][in[i]]++;
    for (int channel = 0; channel < edit->channels; channel++) {
        out[channel] = (histogram){0};
        for (int lane = channel; lane < LANES; lane += edit->channels)
            for (int level = 0; level < HR_LEVELS; level++) out[channel].counts[level] += lanes[lane][level];
    }
}

static void widen_to_extremes(const hr_edit *edit, hr_level_range ranges[]) {
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);)
        for (int channel = 0; channel < edit->channels; channel++)
            ranges[channel] =
                edit->dsp->colour.extremes(stretch.planes[channel], stretch.count, ranges[channel]);
}

static hr_level_range trimmed_range(histogram *channel, double cutoff, hr_int_list ignored) {
    uint32_t *counts = channel->counts, total = 0;
    for (size_t i = 0; i < ignored.count; i++) counts[ignored.values[i]] = 0;
    for (int level = 0; level < HR_LEVELS; level++) total += counts[level];
    uint32_t cut = (uint32_t)(total * cutoff / 100);
    hr_level_range range = {0, 255};
    for (uint32_t passed = counts[0]; passed <= cut && range.least < 255;) passed += counts[++range.least];
    for (uint32_t passed = counts[255]; passed <= cut && range.most > 0;) passed += counts[--range.most];
    return range;
}

static level_table stretching(hr_level_range range) {
    if (range.most <= range.least) return unchanged();
    level_table table;
    double scale = 255.0 / (range.most - range.least), offset = -range.least * scale;
    for (int level = 0; level < HR_LEVELS; level++) {
        int stretched = (int)(level * scale + offset);
        table.levels[level] = (uint8_t)HR_CLAMP(stretched, 0, 255);
    }
    return table;
}

void hr_auto_contrast(const hr_edit *edit, double cutoff, hr_int_list ignored) {
    assert(edit->channels == 1 || edit->channels == 3);
    hr_level_range ranges[3] = {{255, 0}, {255, 0}, {255, 0}};
    if (cutoff == 0 && ignored.count == 0) {
        widen_to_extremes(edit, ranges);
    } else {
        histogram histograms[3];
        count_levels(edit, histograms);
        for (int channel = 0; channel < edit->channels; channel++)
            ranges[channel] = trimmed_range(&histograms[channel], cutoff, ignored);
    }
    level_table tables[3];
    for (int channel = 0; channel < edit->channels; channel++) tables[channel] = stretching(ranges[channel]);
    map_each_channel(edit, tables);
}

/* Each new level stands for an equal number of the pixels below the brightest. */
static level_table equalizing(const histogram *channel, size_t pixels) {
    int brightest = 255;
    while (channel->counts[brightest] == 0) brightest--;
    uint32_t share = (uint32_t)(pixels - channel->counts[brightest]) / 255;
    if (share == 0) return unchanged();
    level_table table;
    uint32_t darker = 0;
    for (int level = 0; level < HR_LEVELS; level++) {
        uint32_t equalized = (darker + share / 2) / share;
        table.levels[level] = (uint8_t)HR_MIN(equalized, 255);
        darker += channel->counts[level];
    }
    return table;
}

/* A level's place among the pixels above the darkest. */
static level_table equalizing_as_opencv(const histogram *channel, size_t pixels) {
    int darkest = 0;
    while (channel->counts[darkest] == 0) darkest++;
    uint64_t others = pixels - channel->counts[darkest], reached = 0;
    if (others == 0) return unchanged();
    level_table table = {0};
    for (int level = darkest + 1; level < HR_LEVELS; level++) {
        reached += channel->counts[level];
        table.levels[level] = (uint8_t)((reached * 255 + others / 2) / others);
    }
    return table;
}

static void equalize(const hr_edit *edit, level_table (*rule)(const histogram *channel, size_t pixels)) {
    histogram histograms[3];
    count_levels(edit, histograms);
    level_table tables[3];
    for (int channel = 0; channel < edit->channels; channel++)
        tables[channel] = rule(&histograms[channel], hr_edit_pixels(edit));
    map_each_channel(edit, tables);
}

void hr_equalize(const hr_edit *edit) {
    equalize(edit, equalizing);
}

void hr_equalize_as_opencv(const hr_edit *edit) {
    equalize(edit, equalizing_as_opencv);
}
