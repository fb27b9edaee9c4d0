/* HTTP, by CivetWeb. It is given no folder to serve, so all that it sends comes from answer_request(). */
#include "insight/insight.h"

#include "core/library.h"
#include "insight/answers.h"
#include "insight/hosts.h"
#include "insight/page.h"

#include <civetweb.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_PORT = 6060, PORTS_TO_TRY = 20, LONGEST_NAME = 16384 };

static struct {
    __typeof__(mg_init_library) *mg_init_library;
    __typeof__(mg_start) *mg_start;
    __typeof__(mg_get_server_ports) *mg_get_server_ports;
    __typeof__(mg_get_request_info) *mg_get_request_info;
    __typeof__(mg_get_header) *mg_get_header;
    __typeof__(mg_get_var) *mg_get_var;
    __typeof__(mg_get_response_code_text) *mg_get_response_code_text;
    __typeof__(mg_write) *mg_write;
} web;

static const hr_symbol symbols[] = {
    HR_SYMBOL(web, mg_init_library),
    HR_SYMBOL(web, mg_start),
    HR_SYMBOL(web, mg_get_server_ports),
    HR_SYMBOL(web, mg_get_request_info),
    HR_SYMBOL(web, mg_get_header),
    HR_SYMBOL(web, mg_get_var),
    HR_SYMBOL(web, mg_get_response_code_text),
    HR_SYMBOL(web, mg_write),
};
static hr_library library = {"libcivetweb.so.1", "libcivetweb1", symbols, HR_COUNTOF(symbols), false};

/* Static, because the threads outlive insight_stop_serving(): to join them would take seconds. */
static struct {
    struct mg_context *context;
    host_rule hosts;
    pthread_mutex_t lock; /* guards the rest */
    bool is_open;
    insight_store store;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int send_answer(struct mg_connection *connection, int code, const char *type, hr_span body,
                       const char *policy) {
    char head[1024];
    int length = snprintf(head, sizeof head,
                          "HTTP/1.1 %d %s\r\n"
                          "Content-Type: %s\r\n"
                          "Content-Length: %zu\r\n"
                          "Content-Security-Policy: %s; frame-ancestors 'none'\r\n"
                          "Cross-Origin-Resource-Policy: same-origin\r\n"
                          "X-Content-Type-Options: nosniff\r\n"
                          "Cache-Control: no-store\r\n"
                          "Allow: GET, HEAD\r\n"
                          "Connection: close\r\n\r\n",
                          code, web.mg_get_response_code_text(connection, code), type, body.size,
                          policy ? policy : "default-src 'none'");
    web.mg_write(connection, head, (size_t)length);
    if (body.size > 0 && strcmp(web.mg_get_request_info(connection)->request_method, "HEAD") != 0)
        web.mg_write(connection, body.data, body.size);
    return code;
}

static int refuse(struct mg_connection *connection, int code, const char *cause) {
    hr_span body = {(const uint8_t *)cause, strlen(cause)};
    return send_answer(connection, code, "text/plain; charset=utf-8", body, NULL);
}

static int send_page(struct mg_connection *connection) {
    hr_buffer page = {0};
    page_policy policy;
    hr_error err;
    int code = page_write(false, &page, &policy, &err) == HR_OK
                   ? send_answer(connection, 200, "text/html; charset=utf-8", (hr_span){page.data, page.size},
                                 policy.text)
                   : refuse(connection, 500, err.message);
    hr_buffer_free(&page);
    return code;
}

static const char *text_in(const char *query, const char *key, char *room, size_t size) {
    int length = web.mg_get_var(query, strlen(query), key, room, size);
    return length >= 0 && (size_t)length == strlen(room) ? room : NULL;
}

/* False if it is there, but is no whole number. */
static bool number_in(const char *query, const char *key, uint64_t *out) {
    enum { ABSENT = -1 };
    char text[21];
    int length = web.mg_get_var(query, strlen(query), key, text, sizeof text);
    if (length <= 0) return length == ABSENT;
    errno = 0;
    *out = strtoull(text, NULL, 10);
    return errno == 0 && strspn(text, "0123456789") == (size_t)length;
}

static int send_data(struct mg_connection *connection, const char *route, const char *query) {
    char run[LONGEST_NAME], name[LONGEST_NAME];
    insight_question question = {.route = route,
                                 .run = text_in(query, "run", run, sizeof run),
                                 .name = text_in(query, "name", name, sizeof name)};
    if (!number_in(query, "from", &question.from) || !number_in(query, "to", &question.to) ||
        !number_in(query, "most", &question.most))
        return refuse(connection, 400, "from, to and most take whole numbers");

    insight_answer answer = {0};
    hr_error err = {"the server is stopping"};
    pthread_mutex_lock(&server.lock);
    hr_status status =
        server.is_open ? insight_ask(&server.store, &question, &answer, &err) : HR_ERR_CANCELLED;
    pthread_mutex_unlock(&server.lock);
    int code = status == HR_OK ? send_answer(connection, 200, answer.type,
                                             (hr_span){answer.body.data, answer.body.size}, NULL)
                               : refuse(connection, status == HR_ERR_INVALID ? 404 : 500, err.message);
    hr_buffer_free(&answer.body);
    return code;
}

static int answer_request(struct mg_connection *connection) {
    static const char data_prefix[] = "/api/";
    const struct mg_request_info *request = web.mg_get_request_info(connection);
    const char *path = request->local_uri_raw ? request->local_uri_raw : "";
    if (!host_rule_allows(&server.hosts, web.mg_get_header(connection, "Host")))
        return refuse(connection, 403, "this server does not go by that name; see --allow-host");
    if (strcmp(request->request_method, "GET") != 0 && strcmp(request->request_method, "HEAD") != 0)
        return refuse(connection, 405, "only GET and HEAD are served");
    if (strcmp(path, "/") == 0) return send_page(connection);
    if (strncmp(path, data_prefix, strlen(data_prefix)) != 0)
        return refuse(connection, 404, "there is no such page");
    return send_data(connection, path + strlen(data_prefix),
                     request->query_string ? request->query_string : "");
}

static _Thread_local hr_error last_complaint;

static int keep_complaint(const struct mg_connection *connection, const char *message) {
    (void)connection;
    if (!last_complaint.message[0]) hr_error_set(&last_complaint, "%s", message);
    return 1;
}

static bool listen_on(int port) {
    char address[sizeof server.hosts.address + 16];
    snprintf(address, sizeof address, "%s:%d", server.hosts.address, port);
    /* A browser opens connections before it needs them, and each holds a thread until its time is up. */
    const char *options[] = {"listening_ports",
                             address,
                             "num_threads",
                             "24",
                             "request_timeout_ms",
                             "10000",
                             "max_request_size",
                             "65536",
                             "tcp_nodelay",
                             "1",
                             NULL};
    struct mg_callbacks callbacks = {.begin_request = answer_request, .log_message = keep_complaint};
    last_complaint.message[0] = '\0';
    server.context = web.mg_start(&callbacks, NULL, options);
    return server.context != NULL;
}

static hr_status start(int port, insight_url *out, hr_error *err) {
    mallopt(M_ARENA_MAX, 1); /* or each thread would keep the memory of its largest answer */
    web.mg_init_library(0);
    int first = port == INSIGHT_USUAL_PORT ? USUAL_PORT : port;
    int tries = port == INSIGHT_USUAL_PORT ? PORTS_TO_TRY : 1;
    for (int i = 0; i < tries; i++)
        if (listen_on(first + i)) break;
    struct mg_server_port taken;
    if (!server.context || web.mg_get_server_ports(server.context, 1, &taken) != 1)
        return hr_fail(err, HR_ERR_IO, "%s; --port 0 takes any port that is free", last_complaint.message);
    snprintf(out->text, sizeof out->text, "http://%s:%d/", server.hosts.address, taken.port);
    return HR_OK;
}

hr_status insight_serve(const char *folder, const insight_listening *listening, insight_url *out,
                        hr_error *err) {
    HR_TRY(host_rule_make(listening->address, listening->host_name, &server.hosts, err));
    HR_TRY(page_check(err));
    HR_TRY(hr_library_load(&library, err));
    hr_status status = store_open(folder, &server.store, err);
    server.is_open = true;
    if (status == HR_OK) status = start(listening->port, out, err);
    if (status != HR_OK) insight_stop_serving();
    return status;
}

void insight_stop_serving(void) {
    pthread_mutex_lock(&server.lock);
    if (server.is_open) store_close(&server.store);
    server.is_open = false;
    pthread_mutex_unlock(&server.lock);
}
