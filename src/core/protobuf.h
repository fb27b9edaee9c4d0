/* Reading and writing the messages of src/schemas with protobuf-c. */
#ifndef HR_CORE_PROTOBUF_H
#define HR_CORE_PROTOBUF_H

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"
#include "headrace/tensor.h"

#include <protobuf-c/protobuf-c.h>

/* Checks every length against `bytes` before anything is allocated, and names the field that is cut off or of
 * the wrong kind. `out` is the address of a pointer to the message's struct, which lies wholly in `arena`. */
HR_MUST_USE hr_status hr_protobuf_unpack(const ProtobufCMessageDescriptor *descriptor, hr_span bytes,
                                         hr_arena *arena, void *out, hr_error *err);

/* A message with no field set. NULL when memory is short. */
void *hr_protobuf_new(const ProtobufCMessageDescriptor *descriptor, hr_arena *arena);

void hr_protobuf_append(hr_buffer *out, const ProtobufCMessage *message);

/* Writes a file that holds one message, atomically. Unless `replace`, a name that is taken is HR_ERR_EXISTS.
 */
HR_MUST_USE hr_status hr_protobuf_save(const ProtobufCMessage *message, const char *path, bool replace,
                                       hr_error *err);

#endif
