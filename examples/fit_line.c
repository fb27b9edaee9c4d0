/* Fits y = 3x with an optimizer on a graph that is built by hand. */
#include <headrace/headrace.h>
#include <stdio.h>

enum { STEPS = 200 };

static hr_graph *build_step(hr_optimizer *optimizer, const hr_tensor *slope, const hr_tensor batch[2]) {
    hr_graph *graph = hr_graph_new(NULL);
    hr_ref x = hr_graph_input(graph, &batch[0]);
    hr_ref y = hr_graph_input(graph, &batch[1]);
    hr_weight weight = {"slope", hr_graph_variable(graph, slope), HR_NO_REF};
    hr_ref guess = hr_graph_apply(graph, "mul", (hr_ref[]){x, weight.value}, 2, NULL);
    hr_ref loss = hr_graph_apply(graph, "mse_loss", (hr_ref[]){guess, y}, 2, NULL);
    hr_graph_gradients(graph, loss, HR_NO_REF, &weight.value, 1, &weight.gradient);
    hr_optimizer_update(optimizer, graph, &weight, 1, HR_NO_REF);
    return graph;
}

int main(void) {
    float slope = 0, xs[] = {1, 2, 3}, ys[] = {3, 6, 9};
    const hr_tensor variable = {.dtype = HR_F32, .data = &slope};
    const hr_tensor batch[] = {{HR_F32, {1, {3}}, xs}, {HR_F32, {1, {3}}, ys}};
    const hr_arg *options = HR_ARGS(hr_number("learning_rate", 0.2),
                                    hr_json("schedule", "{\"op\": \"cosine\"}"), hr_int("steps", STEPS));

    hr_error err;
    hr_device *device = NULL;
    hr_optimizer *optimizer = NULL;
    hr_plan *plan = NULL;
    hr_status status = hr_device_open(NULL, &device, &err);
    if (status == HR_OK) status = hr_optimizer_open("adam", NULL, options, &optimizer, &err);
    if (status == HR_OK)
        status = hr_graph_compile(build_step(optimizer, &variable, batch), device, NULL, &plan, &err);
    for (int step = 0; status == HR_OK && step < STEPS; step++) status = hr_plan_run(plan, batch, 2, &err);

    if (status == HR_OK)
        printf("the slope is %.2f\n", slope);
    else
        fprintf(stderr, "%s\n", err.message);
    hr_plan_free(plan);
    hr_optimizer_free(optimizer);
    hr_device_free(device);
    return status != HR_OK;
}
