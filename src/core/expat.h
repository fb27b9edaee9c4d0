/* Expat, which is loaded on first use. */
#ifndef HR_CORE_EXPAT_H
#define HR_CORE_EXPAT_H

#include "core/error.h"

#include <expat.h>

typedef struct {
    __typeof__(XML_ParserCreate) *XML_ParserCreate;
    __typeof__(XML_ParserFree) *XML_ParserFree;
    __typeof__(XML_SetUserData) *XML_SetUserData;
    __typeof__(XML_SetElementHandler) *XML_SetElementHandler;
    __typeof__(XML_SetCharacterDataHandler) *XML_SetCharacterDataHandler;
    __typeof__(XML_Parse) *XML_Parse;
    __typeof__(XML_StopParser) *XML_StopParser;
    __typeof__(XML_GetErrorCode) *XML_GetErrorCode;
    __typeof__(XML_ErrorString) *XML_ErrorString;
    __typeof__(XML_GetCurrentLineNumber) *XML_GetCurrentLineNumber;
} hr_expat_functions;

extern hr_expat_functions hr_expat; /* filled by hr_expat_load() */

HR_MUST_USE hr_status hr_expat_load(hr_error *err);

#endif
