/* The names of the transforms, in the order of the reference. Each NAME is an hr_transform_NAME. */
#ifndef HR_TRANSFORMS_FAMILIES_H
#define HR_TRANSFORMS_FAMILIES_H

/* clang-format off */
#define HR_EACH_GEOMETRY_TRANSFORM(DO) \
    DO(decode) \
    DO(resize) \
    DO(center_crop) \
    DO(random_crop) \
    DO(random_resized_crop) \
    DO(random_horizontal_flip) \
    DO(random_vertical_flip) \
    DO(horizontal_flip) \
    DO(vertical_flip) \
    DO(crop) \
    DO(pad) \
    DO(rotate) \
    DO(random_rotation) \
    DO(affine) \
    DO(random_affine) \
    DO(perspective) \
    DO(random_perspective) \
    DO(random_crop_decode_resize) \
    /* the end of geometry */

#define HR_EACH_COLOUR_TRANSFORM(DO) \
    DO(rescale) \
    DO(normalize) \
    DO(hwc_to_chw) \
    DO(to_tensor) \
    DO(adjust_brightness) \
    DO(adjust_contrast) \
    DO(adjust_saturation) \
    DO(adjust_hue) \
    DO(adjust_sharpness) \
    DO(random_color_adjust) \
    DO(invert) \
    DO(posterize) \
    DO(solarize) \
    DO(auto_contrast) \
    DO(equalize) \
    DO(grayscale) \
    DO(random_grayscale) \
    DO(convert_color) \
    DO(gaussian_blur) \
    DO(random_gaussian_blur) \
    DO(cut_out) \
    DO(random_erasing) \
    DO(auto_augment) \
    DO(rand_augment) \
    DO(trivial_augment_wide) \
    DO(mix_up_batch) \
    DO(cut_mix_batch) \
    /* the end of colour */

#define HR_EACH_TEXT_TRANSFORM(DO) \
    DO(case_fold) \
    DO(normalize_utf8) \
    DO(regex_replace) \
    DO(whitespace_tokenizer) \
    DO(unicode_char_tokenizer) \
    DO(regex_tokenizer) \
    DO(basic_tokenizer) \
    DO(wordpiece_tokenizer) \
    DO(bert_tokenizer) \
    DO(bpe_tokenizer) \
    DO(sentence_piece_tokenizer) \
    DO(jieba_tokenizer) \
    DO(lookup) \
    DO(hash_tokens) \
    DO(add_token) \
    DO(truncate) \
    DO(truncate_sequence_pair) \
    DO(to_number) \
    /* the end of text */

#define HR_EACH_AUDIO_TRANSFORM(DO) \
    DO(decode_audio) \
    DO(resample) \
    DO(spectrogram) \
    DO(mel_spectrogram) \
    DO(mel_scale) \
    DO(amplitude_to_db) \
    DO(mfcc) \
    DO(compute_deltas) \
    DO(frequency_masking) \
    DO(time_masking) \
    DO(time_stretch) \
    DO(gain) \
    DO(vol) \
    DO(fade) \
    DO(mu_law_encoding) \
    DO(mu_law_decoding) \
    /* the end of audio */

#define HR_EACH_GENERAL_TRANSFORM(DO) \
    DO(type_cast) \
    DO(one_hot) \
    DO(compose) \
    DO(random_apply) \
    DO(random_choice) \
    DO(duplicate) \
    DO(pad_end) \
    DO(slice) \
    DO(concatenate) \
    DO(to_features) \
    DO(mask) \
    /* the end of general */
/* clang-format on */

#endif
