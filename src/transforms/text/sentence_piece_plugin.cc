/* Built as libheadrace_sentencepiece.so, apart from the library, which so needs no C++. */
#include "sentence_piece_plugin.h"

#include <cstdio>
#include <memory>
#include <sentencepiece_processor.h>
#include <stdexcept>

struct hr_spm_model {
    sentencepiece::SentencePieceProcessor processor;
};

static bool fail(hr_spm_message *failure, const char *cause) {
    std::snprintf(failure->text, sizeof failure->text, "%s", cause);
    return false;
}

static bool succeeded(const sentencepiece::util::Status &status, hr_spm_message *failure) {
    return status.ok() || fail(failure, status.message());
}

hr_spm_model *hr_spm_open(const void *bytes, size_t size, hr_spm_message *failure) {
    try {
        auto model = std::make_unique<hr_spm_model>();
        absl::string_view file(static_cast<const char *>(bytes), size);
        return succeeded(model->processor.LoadFromSerializedProto(file), failure) ? model.release() : nullptr;
    } catch (const std::exception &exception) {
        fail(failure, exception.what());
        return nullptr;
    }
}

void hr_spm_close(void *model) {
    delete static_cast<hr_spm_model *>(model);
}

int hr_spm_bos_id(const hr_spm_model *model) {
    return model->processor.bos_id();
}

int hr_spm_eos_id(const hr_spm_model *model) {
    return model->processor.eos_id();
}

bool hr_spm_encode(const hr_spm_model *model, const void *text, size_t size, bool wants_ids,
                   hr_spm_receiver *receive, void *context, hr_spm_message *failure) {
    try {
        absl::string_view input(static_cast<const char *>(text), size);
        std::vector<int> ids;
        std::vector<std::string> texts;
        const auto &processor = model->processor;
        if (!succeeded(wants_ids ? processor.Encode(input, &ids) : processor.Encode(input, &texts), failure))
            return false;
        std::vector<hr_spm_piece> pieces;
        pieces.reserve(ids.size() + texts.size());
        for (int id : ids) pieces.push_back({nullptr, 0, id});
        for (const std::string &piece : texts) pieces.push_back({piece.data(), piece.size(), -1});
        return receive(context, pieces.data(), pieces.size()) || fail(failure, "out of memory");
    } catch (const std::exception &exception) {
        return fail(failure, exception.what());
    }
}
