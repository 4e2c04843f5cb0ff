#include "lang/read.h"

#include "base/limits.h"
#include "base/text.h"
#include "lang/parts.h"
#include "mech/balance.h"
#include "mech/bodies.h"
#include "urdf/urdf.h"

static const double default_duration = 10;

typedef struct {
  int index, last;
  int local_count; /* of the names before this loop */
} loop;

typedef struct {
  reader *reader;
  statement_list statements;
  LIST(loop) loops;
  long passes;
} program;

static void fresh_scratch(reader *reader, place place) {
  pool_free(reader->scratch);
  reader->scratch = NULL;
  reader->scratch = pool_child(reader->pool);
  reader->place = place;
}

/* Starts the next pass of the innermost loop, or leaves it. Returns the statement to run next. */
static int next_pass(program *program, int opening) {
  reader *reader = program->reader;
  const statement *header = &program->statements.items[opening];
  loop *inner = &LAST(program->loops);
  while (reader->local_names.count > inner->local_count)
    reader->scope->symbols.items[reader->local_names.items[--reader->local_names.count]] = NULL;
  bool finished = inner->index > inner->last;
  if (!finished)
    symbol_declare(reader, header->name, SAY_FOR, header->place,
                   value_scalar(reader, graph_constant(reader->graph, inner->index++)));
  program->loops.count -= finished;
  reader->loop_depth -= finished;
  return (finished ? header->partner : opening) + 1;
}

static int open_loop(program *program, int opening) {
  reader *reader = program->reader;
  const statement *header = &program->statements.items[opening];
  int first = as_whole(reader, evaluate(reader, header->left), "a loop bound");
  int last = as_whole(reader, evaluate(reader, header->value), "a loop bound");
  program->passes += last < first ? 0 : 1L + last - first;
  if (program->passes > LIMIT_LOOP_PASSES)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, header->value.place, "the loops pass the limit of %d passes",
            LIMIT_LOOP_PASSES);
  PUSH(reader->pool, program->loops, (loop){first, last, reader->local_names.count});
  reader->loop_depth++;
  return next_pass(program, opening);
}

/* An `override` acts as --set does, but before it. Those of an included file come before those of the including one. */
static void gather_overrides(reader *reader, const statement_list *statements) {
  statement_list all = {0};
  for (int i = 0; i < statements->count; i++)
    if (statements->items[i].kind == SAY_OVERRIDE) PUSH(reader->pool, all, statements->items[i]);
  if (!all.count) return;
  for (int i = 0; i < reader->assignments.count; i++) PUSH(reader->pool, all, reader->assignments.items[i]);
  reader->assignments = all;
}

static void run(program *program) {
  reader *reader = program->reader;
  gather_overrides(reader, &program->statements);
  for (int at = 0; at < program->statements.count || reader->passage;) {
    if (at == program->statements.count) {
      at = passage_leave(reader, &program->statements);
      continue;
    }
    const statement *each = reader->running = &program->statements.items[at];
    fresh_scratch(reader, each->place);
    reader_spend(reader, 8);
    check_place(reader, each);
    if (include_next(reader, &program->statements, at))
      gather_overrides(reader, &program->statements), at = 0;
    else if (each->kind == SAY_INCLUDE || each->kind == SAY_OVERRIDE)
      at++;
    else if (each->kind == SAY_PART)
      at = define_part(reader, &program->statements, at);
    else if (each->kind == SAY_USE)
      at = use_part(reader, &program->statements, at);
    else if (each->kind == SAY_FOR)
      at = open_loop(program, at);
    else if (each->kind == SAY_END && program->statements.items[each->partner].kind == SAY_WHEN)
      reader->in_when = false, at++;
    else if (each->kind == SAY_END)
      at = next_pass(program, each->partner);
    else if (each->kind <= SAY_OUTPUT)
      declare(reader, each), at++;
    else
      state_physics(reader, each), at++;
  }
}

static void check_rates(const reader *reader, const state_variable *states, int count) {
  for (int i = 0; i < count; i++)
    if (states[i].rate == NO_NODE)
      reader_refuse(reader, states[i].label.place, "`%s` has no equation\nadd one: rate %s = ...", states[i].label.name,
                    states[i].label.name);
}

scope *scope_new(pool *pool) {
  scope *made = NEW(pool, scope, 1);
  *made =
      (scope){.mechanism = NEW(pool, mechanism, 1), .names.pool = pool, .parameter_values.pool = pool, .folder = ""};
  *made->mechanism = (mechanism){.pool = pool, .graph = graph_new(pool)};
  made->mechanism->duration = graph_constant(made->mechanism->graph, default_duration);
  return made;
}

scope *scope_copy(pool *pool, const scope *original, graph *graph) {
  scope *made = CLONE(pool, scope, original, 1);
  made->mechanism = CLONE(pool, mechanism, original->mechanism, 1);
  made->mechanism->pool = made->names.pool = pool;
  made->mechanism->graph = graph;
  UNSHARE(pool, made->names.list);
  UNSHARE(pool, made->names.table);
  UNSHARE(pool, made->symbols);
  UNSHARE(pool, made->opened);
  UNSHARE(pool, made->mechanism->constraints);
  UNSHARE(pool, made->mechanism->contacts);
  UNSHARE(pool, made->mechanism->draws);
  UNSHARE(pool, made->mechanism->data_files);
  UNSHARE(pool, made->mechanism->measured);
  UNSHARE(pool, made->mechanism->warnings);
  UNSHARE(pool, made->mechanism->constant_reads);
  UNSHARE(graph->pool, graph->data);
  return made;
}

reader reader_start(scope *scope) {
  pool *pool = pool_child(scope->mechanism->pool);
  graph *graph = scope->mechanism->graph;
  reader made = {.pool = pool, .scope = scope, .mechanism = scope->mechanism, .graph = graph};
  made.in_time = tangent_in_time(pool, graph, true);
  made.starts = rewriter_new(pool, graph, ON_MOVING);
  made.derived_values.pool = made.prime_keys.pool = pool;
  return made;
}

void read_recipe(scope *scope, const recipe *recipe) {
  reader reader = reader_start(scope);
  mechanism *made = scope->mechanism;
  int known_bodies = made->bodies.count;
  program program = {.reader = &reader};
  reader.curves = recipe->curves;
  int_list open = {0};
  for (int i = 0; i < recipe->texts.count; i++) {
    const source *text = &recipe->texts.items[i];
    scope->folder = text->folder;
    if (urdf_is_source(text)) {
      fresh_scratch(&reader, (place){text, 0});
      declare_whole_robot(&reader, text);
      continue;
    }
    parser parser = parser_start(reader.pool, &scope->names, text);
    parse_statements(&parser, &program.statements, &open);
    include_note(&reader, text);
  }
  refuse_open_blocks(reader.pool, &program.statements, &open);
  for (int i = 0; i < recipe->assignments.count; i++) {
    parser parser = parser_start(reader.pool, &scope->names, &recipe->assignments.items[i]);
    PUSH(reader.pool, reader.assignments, parse_alone(&parser, SAY_START));
  }
  run(&program);
  weigh_idle_joints(&reader);
  for (int i = 0; i < reader.assignments.count; i++) {
    fresh_scratch(&reader, reader.assignments.items[i].place);
    apply_assignment(&reader, &reader.assignments.items[i]);
  }
  start_mimics(&reader);
  refuse_still_primes(&reader);
  check_joint_diffs(&reader);
  if (reader.gravity_place.source && made->bodies.count == 0)
    reader_refuse(&reader, reader.gravity_place,
                  "`gravity` acts only on a `body`, and this model has none\n"
                  "give a mass m at the height h its weight as an energy: potential m*9.81*h");
  if (made->bodies.count > known_bodies) bodies_finish(made, reader.gravity);
  balances_add(made);
  check_rates(&reader, made->states.items, made->states.count);
  check_rates(&reader, made->motions.items, made->motions.count);
  if (made->coordinates.count + made->states.count + made->motions.count == 0)
    reader_refuse(&reader, (place){recipe->texts.items, 0},
                  "the model has no coordinates\ndeclare one, as in: coord x = 1");
  pool_free(reader.pool);
}

asked_list read_expressions(scope *scope, const char *name, const char *const *texts, int count, bool are_equations) {
  reader reader = reader_start(scope);
  rewriter *found = bodies_found_rewriter(scope->mechanism, reader.pool);
  asked_list made = {0};
  for (int i = 0; i < count; i++) {
    const source *text =
        CLONE(scope->mechanism->pool, source, (&(source){.name = name, .text = texts[i], .folder = scope->folder}), 1);
    parser parser = parser_start(reader.pool, &scope->names, text);
    statement parsed = parse_alone(&parser, are_equations ? SAY_CONSTRAINT : SAY_OUTPUT);
    fresh_scratch(&reader, parsed.place);
    value whole = evaluate_array(&reader, parsed.left);
    if (are_equations) whole = value_operate(&reader, DO_SUBTRACT, whole, evaluate_array(&reader, parsed.value));
    for (int k = 0; k < value_count(whole); k++) {
      label suffix = entry_label(&reader, name_of(&reader, ""), whole, k, parsed.place);
      node entry = rewrite(found, value_at(whole, k));
      PUSH(scope->mechanism->pool, made, (asked_entry){entry, texts[i], suffix.name});
    }
  }
  refuse_still_primes(&reader);
  check_joint_diffs(&reader);
  pool_free(reader.pool);
  return made;
}

static source_list copy_sources(pool *pool, const source_list *original) {
  source_list made = {0};
  for (int i = 0; i < original->count; i++) {
    const source *each = &original->items[i];
    PUSH(pool, made,
         (source){.name = string_format(pool, "%s", each->name),
                  .text = string_copy(pool, each->text, (long)strlen(each->text)),
                  .folder = string_format(pool, "%s", each->folder)});
  }
  return made;
}

recipe recipe_copy(pool *pool, const recipe *original) {
  return (recipe){copy_sources(pool, &original->texts), copy_sources(pool, &original->assignments),
                  copy_sources(pool, &original->files), original->curves};
}
