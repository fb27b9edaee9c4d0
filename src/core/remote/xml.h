/* The documents that S3 answers with. */
#ifndef HR_CORE_REMOTE_XML_H
#define HR_CORE_REMOTE_XML_H

#include "core/buffer.h"
#include "core/error.h"

/* Called at the end of each element. The root's depth is 1. The text is only a leaf's. */
typedef void hr_xml_visitor(void *context, int depth, const char *name, const char *text);

HR_MUST_USE hr_status hr_xml_visit(const hr_buffer *document, hr_xml_visitor *visit, void *context,
                                   hr_error *err);

/* Copies the text of the root's child `name`. False if there is none, or it does not fit. */
bool hr_xml_find(const hr_buffer *document, const char *name, char *into, size_t room);

#endif
