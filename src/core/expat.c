#include "core/expat.h"

#include "core/library.h"

hr_expat_functions hr_expat;

hr_status hr_expat_load(hr_error *err) {
    static const hr_symbol symbols[] = {
        HR_SYMBOL(hr_expat, XML_ParserCreate),
        HR_SYMBOL(hr_expat, XML_ParserFree),
        HR_SYMBOL(hr_expat, XML_SetUserData),
        HR_SYMBOL(hr_expat, XML_SetElementHandler),
        HR_SYMBOL(hr_expat, XML_SetCharacterDataHandler),
        HR_SYMBOL(hr_expat, XML_Parse),
        HR_SYMBOL(hr_expat, XML_StopParser),
        HR_SYMBOL(hr_expat, XML_GetErrorCode),
        HR_SYMBOL(hr_expat, XML_ErrorString),
        HR_SYMBOL(hr_expat, XML_GetCurrentLineNumber),
    };
    static hr_library library = {"libexpat.so.1", "libexpat1", symbols, HR_COUNTOF(symbols), false};
    return hr_library_load(&library, err);
}
