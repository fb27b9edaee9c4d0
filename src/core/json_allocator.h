/* Lets a watch (core/failure_watch.h) hear of Jansson's lack of memory. */
#ifndef HR_CORE_JSON_ALLOCATOR_H
#define HR_CORE_JSON_ALLOCATOR_H

/* Puts a function before Jansson's allocator, once. Outside a watch, and so for the rest of the program, it
 * changes nothing. */
void hr_hook_json_allocator(void);

#endif
