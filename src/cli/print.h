/* Writing values as JSON, and as text for a terminal. A JSON library would refuse what data may hold: 64-bit
 * unsigned numbers, and file names that are not UTF-8. */
#ifndef HR_CLI_PRINT_H
#define HR_CLI_PRINT_H

#include <headrace/headrace.h>
#include <stdio.h>

/* A byte that is not UTF-8 becomes \udcXX, which Python's "surrogateescape" turns back into the byte. */
void print_string(const void *text, size_t size);
void print_text(const char *text);

/* Names come from data files, and must not steer the terminal: a control character becomes \xXX. */
void print_visibly(const char *text, size_t size);

/* The same for a line of the library's, which may hold such names. It keeps line breaks and tabs. */
void print_message(FILE *file, const char *opening, const char *message);

/* The shortest form that reads back as the same double; null unless it is finite. */
void print_double(double value);

void print_shape(const hr_shape *shape);

/* As `headrace cat` shows a value. With `batched`, its first axis counts samples. */
void print_value(const hr_tensor *value, bool batched);

#endif
