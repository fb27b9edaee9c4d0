/* `headrace model convert` and `headrace model inspect`. */
#include "model.h"

#include "print.h"
#include "weights.h"

#include <jansson.h>
#include <stdio.h>

hr_status open_model(const arguments *args, const char *path, hr_net **out, hr_error *err) {
    const hr_arg *shape = flag_value(args, "shape");
    const hr_arg *options =
        HR_ARGS(hr_text("recipe", flag_text(args, "recipe")), hr_text("data", flag_text(args, "data")),
                shape ? *shape : hr_text("shape", NULL));
    return hr_net_open(path, options, out, err);
}

hr_status save_model(const arguments *args, const hr_net *net, const char *path, hr_error *err) {
    const hr_arg *given = flag_value(args, "fixed-shape");
    hr_arg shape = given ? *given : hr_text(NULL, NULL);
    shape.name = "fixed_shape";
    hr_status status =
        hr_net_save(net, path, HR_ARGS(hr_bool("force", flag_value(args, "force")), shape), err);
    if (status == HR_ERR_EXISTS) suggest_force(err);
    return status;
}

static hr_status convert(const arguments *args, hr_error *err) {
    if (names_weights(args->operands[1])) return convert_weights(args, err);
    if (has_weights_flags(args))
        return fail(err, HR_ERR_INVALID, "--rename, --keep-names and --shard-size are for files of weights");
    hr_net *net;
    hr_status status = open_model(args, args->operands[0], &net, err);
    if (status == HR_OK) status = save_model(args, net, args->operands[1], err);
    hr_net_free(net);
    return status;
}

static void print_ports(const char *title, const json_t *ports) {
    size_t index;
    const json_t *port;
    json_array_foreach(ports, index, port) {
        printf("%-14s ", index ? "" : title);
        print_text(json_string_value(json_object_get(port, "name")));
        printf(": %s ", json_string_value(json_object_get(port, "dtype")));
        json_dumpf(json_object_get(port, "shape"), stdout, JSON_ENCODE_ANY);
        putchar('\n');
    }
}

static void print_counts(const char *title, json_t *counts) {
    const char *op;
    json_t *count;
    json_object_foreach(counts, op, count) {
        printf("%-14s %5lld ", title, json_integer_value(count));
        print_text(op);
        putchar('\n');
        title = "";
    }
}

static void print_report(json_t *report) {
    printf("%-14s ", "producer");
    print_text(json_string_value(json_object_get(report, "producer")));
    printf(", opset %lld\n", json_integer_value(json_object_get(report, "opset")));
    print_ports("inputs", json_object_get(report, "inputs"));
    print_ports("outputs", json_object_get(report, "outputs"));
    printf("%-14s %lld, in %lld bytes\n", "parameters",
           json_integer_value(json_object_get(report, "parameters")),
           json_integer_value(json_object_get(report, "parameter_bytes")));
    const json_t *work = json_object_get(report, "multiply_adds"),
                 *problem = json_object_get(report, "problem");
    if (json_is_number(work))
        printf("%-14s %.0f, with each free axis at 1\n", "multiply-adds", json_number_value(work));
    print_counts("operators", json_object_get(report, "operators"));
    print_counts("unsupported", json_object_get(report, "unsupported"));
    if (!json_is_string(problem) || json_object_size(json_object_get(report, "unsupported"))) return;
    printf("%-14s with each free axis at 1: ", "problem");
    print_text(json_string_value(problem));
    putchar('\n');
}

static hr_status inspect(const arguments *args, hr_error *err) {
    hr_net *net;
    char *text = NULL;
    hr_status status = open_model(args, args->operands[0], &net, err);
    if (status == HR_OK) status = hr_net_describe(net, &text, err);
    hr_net_free(net);
    if (status != HR_OK) return status;
    json_t *report = json_loads(text, 0, NULL);
    if (flag_value(args, "json"))
        puts(text);
    else if (report)
        print_report(report);
    else
        status = fail(err, HR_ERR_MEMORY, "out of memory");
    json_decref(report);
    hr_free(text);
    return status;
}

static const flag convert_flags[] = {
    {"fixed-shape", FLAG_COUNTS, "8,3,224,224", NULL,
     "For MindIR, the shape of the first input; by default each free axis is 1."},
    WEIGHTS_FLAGS,
    MODEL_FLAGS,
    FORCE_MODEL_FLAG};
static const flag inspect_flags[] = {JSON_FLAG, MODEL_FLAGS};

const command model_convert_command = {
    "model convert",
    "MODEL OUT",
    2,
    2,
    "Writes a checkpoint or a model file in the format that OUT's extension names.",
    convert_flags,
    COUNTOF(convert_flags),
    convert};

const command model_inspect_command = {
    "model inspect",
    "MODEL",
    1,
    1,
    "Shows a model's inputs, outputs, size and operators, and those that cannot run.",
    inspect_flags,
    COUNTOF(inspect_flags),
    inspect};
