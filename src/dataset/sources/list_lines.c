#include "dataset/sources/list_lines.h"

static bool is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t';
}

hr_span hr_trim_blanks(hr_span text) {
    while (text.size && is_blank(text.data[text.size - 1])) text.size--;
    while (text.size && is_blank(text.data[0])) text = (hr_span){text.data + 1, text.size - 1};
    return text;
}

bool hr_take_listed_line(hr_list_lines *lines, hr_span *line) {
    while (lines->rest.size) {
        hr_span text = lines->rest;
        size_t end = 0;
        while (end < text.size && text.data[end] != '\r' && text.data[end] != '\n') end++;
        *line = hr_trim_blanks((hr_span){text.data, end});
        if (end < text.size && text.data[end] == '\r') end++;
        if (end < text.size && text.data[end] == '\n') end++;
        lines->rest = (hr_span){text.data + end, text.size - end};
        lines->number++;
        if (line->size) return true;
    }
    return false;
}
