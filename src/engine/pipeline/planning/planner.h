/* What the parts of the planner share. It walks the description once, from the sources up, and builds the
 * nodes and the values of a plan. */
#ifndef HR_ENGINE_PIPELINE_PLANNING_PLANNER_H
#define HR_ENGINE_PIPELINE_PLANNING_PLANNER_H

#include "core/json.h"
#include "engine/pipeline/stream.h"

/* What a pipeline gives after the stages so far. */
typedef struct {
    hr_row_plan *plan;
    hr_node *node;
    hr_schema schema;
    hr_column *columns; /* the schema's */
    hr_value **values;  /* by column */
    hr_draw_key key;    /* without its stream */
    size_t first_node, first_value;
    bool repeats_rows;
    uint64_t next_batch_size; /* 0 if no stage ahead has one */
} hr_table;

typedef hr_status (*hr_plan_fn)(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* Ends a message that begins "..., but ". */
extern const char hr_stored_batches[];

/* table.c */

/* Puts a new node on top of the table's. */
HR_MUST_USE hr_status hr_plan_node(hr_table *table, const char *name, hr_node *const *inputs, size_t count,
                                   hr_node **out, hr_error *err);

/* Call it when the top node is complete. `stream` is NULL if it is indexed. */
void hr_plan_settle(hr_table *table, const hr_stream_kind *stream);

/* The same two for a stage. */
HR_MUST_USE hr_status hr_plan_stage_node(hr_table *table, const hr_bound_stage *stage, hr_node **out,
                                         hr_error *err);

/* Adds a value like `model`, whose inputs are copied. */
HR_MUST_USE hr_status hr_plan_value(hr_table *table, hr_value model, hr_value **out, hr_error *err);

/* Revision 0 adds nothing, so what was never corrected keeps its keys in disk caches. */
void hr_plan_revise(hr_digest *definition, unsigned revision);

/* No transform is added to the value after this. */
HR_MUST_USE hr_status hr_plan_seal(hr_row_plan *plan, hr_value *value, hr_error *err);

/* Makes the value the column of its name; unless `replace` is set, that name must be free. */
HR_MUST_USE hr_status hr_table_put(hr_table *table, hr_value *value, bool replace, hr_error *err);

typedef struct {
    size_t *columns;
    hr_value_list values;
} hr_selection;

/* The named columns; without names, all of them. */
HR_MUST_USE hr_status hr_table_select(const hr_table *table, hr_text_list names, hr_selection *out,
                                      hr_error *err);

/* Refuses a stage that takes samples, where there are batches. */
HR_MUST_USE hr_status hr_table_require_samples(const hr_table *table, hr_error *err);

/* pipeline.c: a source and its stages */
HR_MUST_USE hr_status hr_plan_pipeline(hr_row_plan *plan, const hr_pipeline *pipeline, hr_table *out,
                                       hr_error *err);

/* sources.c */
HR_MUST_USE hr_status hr_plan_source(hr_table *table, const hr_pipeline *pipeline, hr_error *err);

/* reorder.c: the stages' numbers, in the order in which they are planned */
void hr_plan_reorder(const hr_bound_stage *stages, size_t count, size_t *order);

/* order.c */
hr_status hr_plan_order(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* columns.c */
hr_status hr_plan_map(hr_table *table, const hr_bound_stage *stage, hr_error *err);
hr_status hr_plan_transform(hr_table *table, const hr_bound_stage *stage, hr_error *err);
hr_status hr_plan_project(hr_table *table, const hr_bound_stage *stage, hr_error *err);
hr_status hr_plan_rename(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* Refuses a value that the batch stage has padded or made. */
HR_MUST_USE hr_status hr_plan_require_sample_value(const hr_value *value, hr_error *err);

/* Makes the function's outputs columns. */
HR_MUST_USE hr_status hr_plan_function(hr_table *table, const hr_function *function, hr_value_list inputs,
                                       bool is_per_batch, hr_digest definition, hr_error *err);

/* joint.c: turns the selection into that of the results */
HR_MUST_USE hr_status hr_plan_joint(hr_table *table, const hr_bound_transform *bound, hr_selection *columns,
                                    hr_error *err);

/* followers.c: `picture` ends with the stage's transforms */
HR_MUST_USE hr_status hr_plan_followers(hr_table *table, const hr_bound_stage *stage, hr_value *picture,
                                        hr_error *err);

/* decisions.c */
hr_status hr_plan_filter(hr_table *table, const hr_bound_stage *stage, hr_error *err);
hr_status hr_plan_flat_map(hr_table *table, const hr_bound_stage *stage, hr_error *err);
hr_status hr_plan_pack(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* The common length of the values. `limit` may be NULL. */
HR_MUST_USE hr_status hr_plan_length(hr_table *table, hr_value_list values, const hr_length_limit *limit,
                                     hr_value **out, hr_error *err);

/* batch.c */
hr_status hr_plan_batch(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* The padding of the `index`-th of `count` columns. */
HR_MUST_USE hr_status hr_plan_padding(hr_table *table, const hr_column *column, hr_number_list pad_value,
                                      size_t index, size_t count, hr_padding **out, hr_error *err);

/* Refuses a world whose slices would cut the function's groups. */
HR_MUST_USE hr_status hr_plan_check_groups(const hr_row_plan *plan, const hr_function_params *params,
                                           hr_error *err);

/* cache.c */
hr_status hr_plan_cache(hr_table *table, const hr_bound_stage *stage, hr_error *err);

/* demand.c: decides which values are made, read together and held */
HR_MUST_USE hr_status hr_plan_demand(hr_row_plan *plan, hr_error *err);

#endif
