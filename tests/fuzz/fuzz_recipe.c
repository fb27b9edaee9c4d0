/* What a checkpoint says of its network: a recipe, and then the list of inputs. The layers are traced. */
#include "fuzz.h"
#include "train/model_files/inputs.h"
#include "train/recipe.h"
#include "train/registries.h"
#include "train/variables.h"

#include <stdlib.h>

enum { MOST_INPUTS = 8, LARGEST_NUMBER = 24 };

/* A large layer is its author's wish and no fault, and a layer must not name a file outside our folder. */
static bool is_harmless(json_t *value) {
    if (json_is_number(value)) return json_number_value(value) <= LARGEST_NUMBER;
    if (json_is_string(value)) return !strchr(json_string_value(value), '/');
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach(value, key, inner) {
        if (!is_harmless(inner)) return false;
    }
    json_array_foreach(value, index, inner) {
        if (!is_harmless(inner)) return false;
    }
    return true;
}

static bool is_small(const hr_shape *shape) {
    double elements = 1;
    for (int axis = 0; axis < shape->rank; axis++) elements *= (double)HR_MAX(shape->dims[axis], 1);
    return elements <= 1024;
}

static void trace_layers(const hr_recipe *recipe, const hr_net_port *ports, size_t count) {
    if (count > MOST_INPUTS || count != recipe->keys.input_column.count + recipe->network.columns.count)
        return;
    for (size_t i = 0; i < count; i++)
        if (!is_small(&ports[i].column.shape)) return;
    hr_variables variables = {0};
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref inputs[MOST_INPUTS];
    for (size_t i = 0; i < count; i++)
        inputs[i] = hr_graph_input(graph, &(hr_tensor){ports[i].column.dtype, ports[i].column.shape, NULL});
    hr_trace *trace = hr_trace_new(graph, &variables, true);
    if (trace) hr_trace_columns(trace, &recipe->network, inputs, recipe->keys.input_column.count);
    hr_error err = {0};
    if (hr_graph_status(graph, &err) != HR_OK && !err.message[0]) abort();
    hr_graph_free(graph);
    hr_variables_release(&variables);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_span rest = {data, size}, text = fuzz_next_part(&rest);
    json_t *json = json_loadb((const char *)text.data, text.size, 0, NULL);
    if (!json || !is_harmless(json)) {
        json_decref(json);
        return 0;
    }
    hr_arena arena = {0};
    const char *path = hr_arena_printf(&arena, "%s/recipe.json", fuzz_folder());
    const char *inputs = hr_arena_printf(&arena, "%.*s", (int)rest.size, (const char *)rest.data);
    hr_recipe recipe = {0};
    hr_net_port *ports;
    size_t count;
    if (hr_recipe_bind(&recipe, &hr_recipe_descriptor, json, path, NULL, NULL) == HR_OK &&
        hr_parse_inputs(inputs, &arena, &ports, &count, NULL) == HR_OK)
        trace_layers(&recipe, ports, count);
    hr_recipe_free(&recipe);
    hr_arena_free(&arena);
    return 0;
}
