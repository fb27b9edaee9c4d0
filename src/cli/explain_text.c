#include "explain_text.h"

#include "print.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_plain(const char *words) {
    print_visibly(words, strlen(words));
}

static void print_list(const json_t *names, const char *separator) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (i > 0) fputs(separator, stdout);
        print_plain(json_string_value(json_array_get(names, i)));
    }
}

static void print_node_list(const json_t *node, const char *key, const char *label, const char *separator) {
    const json_t *names = json_object_get(node, key);
    if (json_array_size(names) == 0) return;
    printf("       %s: ", label);
    print_list(names, separator);
    putchar('\n');
}

static void print_node(size_t index, const json_t *node) {
    printf("  %3zu  %s", index + 1, text(node, "op"));
    const json_t *parameters = json_object_get(node, "parameters"), *inputs = json_object_get(node, "inputs");
    if (json_object_size(parameters) > 0) {
        putchar(' ');
        json_dumpf(parameters, stdout, JSON_REAL_PRECISION(6));
    }
    for (size_t i = 0; json_array_size(inputs) > 1 && i < json_array_size(inputs); i++)
        printf("%s%.0f", i ? ", " : " of ", json_number_value(json_array_get(inputs, i)) + 1);
    if (text(node, "count"))
        printf(": %s, %s length\n", text(node, "access"), text(node, "count"));
    else
        printf(": %s, length %lld\n", text(node, "access"),
               json_integer_value(json_object_get(node, "count")));
    if (text(node, "seek_index")) printf("       seek index: %s\n", text(node, "seek_index"));
    print_node_list(node, "unread_columns", "never read", ", ");
    print_node_list(node, "decides_by", "every rank evaluates", " > ");
}

static void print_route(const json_t *cuda) {
    const char *route = text(cuda, "route");
    if (!route) return;
    if (strcmp(route, "decoded") == 0)
        printf("      made on the GPU: %.0f pictures; %.0f that it cannot take were made on the CPU",
               number(cuda, "by_gpu"), number(cuda, "by_cpu"));
    else
        printf("      %s", strcmp(route, "host") == 0 ? "stays on the host" : "made on the CPU and uploaded");
    if (text(cuda, "obstacle")) printf(", because %s", text(cuda, "obstacle"));
    putchar('\n');
}

static void print_plan(const json_t *plan) {
    const json_t *order = json_object_get(plan, "order"), *columns = json_object_get(plan, "columns");
    puts("Order");
    for (size_t i = 0; i < json_array_size(order); i++) print_node(i, json_array_get(order, i));
    puts("\nColumns (transforms joined by + are fused)");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i), *steps = json_object_get(column, "steps");
        fputs("  ", stdout);
        print_plain(text(column, "name"));
        if (json_array_size(steps) > 0) fputs(" = ", stdout);
        print_list(steps, " > ");
        putchar('\n');
        print_route(json_object_get(column, "cuda"));
    }
}

static void print_step(const json_t *step, double all_seconds) {
    double seconds = number(step, "seconds"), calls = number(step, "calls");
    printf("  %5.1f%% %9.3f %7.0f%% %11.0f %10.2f  ", percent(seconds, all_seconds), seconds,
           percent(number(step, "waiting_seconds"), seconds), calls, calls > 0 ? 1e6 * seconds / calls : 0);
    print_plain(text(step, "name"));
    if (json_object_get(step, "hit_rate")) printf(" (%.0f%% hits)", 100 * number(step, "hit_rate"));
    if (json_object_get(step, "inclusive_seconds"))
        printf(" (%.1f%% with the steps that it calls)",
               percent(number(step, "inclusive_seconds"), all_seconds));
    putchar('\n');
}

static void print_steps(const json_t *steps) {
    double all_seconds = 0;
    for (size_t i = 0; i < json_array_size(steps); i++)
        all_seconds += number(json_array_get(steps, i), "seconds");
    puts("\nSteps\n   share   seconds  waiting       calls  us a call");
    for (size_t i = 0; i < json_array_size(steps); i++) print_step(json_array_get(steps, i), all_seconds);
}

static const char *how_set(const json_t *part) {
    return json_is_true(json_object_get(part, "autotuned")) ? "tuned" : "fixed";
}

static void print_run(const json_t *report) {
    const json_t *workers = json_object_get(report, "workers"),
                 *consumer = json_object_get(report, "consumer");
    const json_t *queue = json_object_get(report, "queue"), *memory = json_object_get(report, "memory");
    double seconds = number(report, "seconds"), outputs = number(report, "outputs");
    double on_duty = number(workers, "busy_seconds") + number(workers, "idle_seconds");
    printf("\nRun\n  rate      %.0f samples/s (%.0f outputs in %.2f s)\n",
           number(report, "samples_per_second"), outputs, seconds);
    printf("  workers   %.0f (%s) on %.0f cores; idle %.0f%%, without a core %.0f%%\n",
           number(workers, "threads"), how_set(workers), number(workers, "cores"),
           percent(number(workers, "idle_seconds"), on_duty),
           percent(number(workers, "preempted_seconds"), on_duty));
    printf("  consumer  waits %.0f%% of the time; %.3f ms between calls\n",
           percent(number(consumer, "waiting_seconds"), seconds),
           outputs > 0 ? 1e3 * number(consumer, "between_calls_seconds") / outputs : 0);
    printf("  queue     depth %.0f (%s); %.1f ready on average; full %.0f%% of the time\n",
           number(queue, "depth"), how_set(queue), number(queue, "mean_ready"),
           percent(number(queue, "full_seconds"), seconds));
    printf("  memory    %.1f of %.0f MB\n", number(memory, "used_bytes") / 1e6,
           number(memory, "budget_bytes") / 1e6);
}

static void print_verdict(const json_t *verdict) {
    fputs("\nVerdict: ", stdout);
    print_plain(text(verdict, "text"));
    puts(".");
    const json_t *advice = json_object_get(verdict, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++) {
        printf("  %7.2fx  ", number(json_array_get(advice, i), "gain"));
        print_plain(text(json_array_get(advice, i), "text"));
        putchar('\n');
    }
    if (text(verdict, "step"))
        printf("  %7.2fx  if that step cost nothing\n", number(verdict, "gain_if_free"));
}

bool print_explanation(const char *json) {
    json_t *report = json_loads(json, 0, NULL);
    if (!report) return false;
    print_plan(json_object_get(report, "plan"));
    print_steps(json_object_get(report, "steps"));
    print_run(report);
    print_verdict(json_object_get(report, "verdict"));
    json_decref(report);
    return true;
}
