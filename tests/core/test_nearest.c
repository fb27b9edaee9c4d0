#include "core/nearest.h"
#include "support/test.h"

static const char *const names[] = {"decode",      "resize",      "rescale",
                                    "center_crop", "random_crop", "random_resized_crop",
                                    "normalize",   "hwc_to_chw"};

static const char *const misspellings[][2] = {
    {"resise", "resize"},
    {"normalise", "normalize"},
    {"centre_crop", "center_crop"},
    {"DECODE", "decode"},
    {"RandomResizedCrop", "random_resized_crop"},
    {"HWC2CHW", "hwc_to_chw"},
    {"decode_jpeg", "decode"},
};

LOOP_TEST(the_intended_name_is_offered, HR_COUNTOF(misspellings)) {
    hr_nearest nearest = {.wanted = misspellings[_i][0]};
    for (size_t i = 0; i < HR_COUNTOF(names); i++) hr_nearest_offer(&nearest, names[i]);
    ck_assert_str_eq(nearest.best, misspellings[_i][1]);
}

TEST(a_very_long_name_leaves_room_for_the_offer) {
    char wanted[3000] = "";
    memset(wanted, 'x', sizeof wanted - 1);
    hr_error err;
    hr_nearest nearest = {.wanted = wanted};
    hr_nearest_offer(&nearest, "size");
    ASSERT_FAILS(hr_fail_unknown(&err, "key", &nearest), HR_ERR_INVALID, "xx\"; the nearest is \"size\"");
}
