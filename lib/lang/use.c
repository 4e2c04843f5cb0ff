/* `part` and `use`. A use parses its part's statements afresh, from a source of its own, so that every place in them
 * knows the use. The names that they declare get the use's in front. */
#include "base/limits.h"
#include "base/text.h"
#include "lang/parts.h"

typedef struct part {
  const statement *statements; /* from its `part` to just before its `end` */
  int count, position;         /* of the first, in its list */
  const passage *home;
} part;

static const instruction *call_of(const statement *use) { return &use->value.code[use->value.length - 1]; }

passage *passage_enter(reader *reader, statement_list *running, int resume) {
  pool *own = pool_child(reader->pool);
  passage *made = NEW(own, passage, 1);
  *made = (passage){.pool = own,
                    .name = NO_NAME,
                    .caller = reader->passage,
                    .statements = *running,
                    .resume = resume,
                    .loop_depth = reader->loop_depth};
  *running = (statement_list){0};
  reader->loop_depth = 0;
  return reader->passage = made;
}

int passage_leave(reader *reader, statement_list *running) {
  passage left = *reader->passage;
  if (left.name != NO_NAME) pool_free(left.pool); /* a file's statements stay, for its parts */
  *running = left.statements;
  reader->loop_depth = left.loop_depth;
  reader->passage = left.caller;
  return left.resume;
}

int define_part(reader *reader, const statement_list *running, int at) {
  const statement *header = &running->items[at];
  int count = header->partner - at;
  reader_spend(reader, count);
  for (const statement *each = header + 1; each < header + count; each++) {
    if (each->kind == SAY_PART && each->name == header->name) break; /* which hides this one */
    if (each->kind == SAY_USE && call_of(each)->name == header->name)
      reader_refuse(reader, call_of(each)->place, "the part `%s` uses itself\nto repeat something, write a `for` loop",
                    name_text(reader, header->name));
  }
  int name = name_in_use(reader, name_of_part(reader, header->name), header->place);
  symbol_declare(reader, name, SAY_PART, header->place, value_scalar(reader, NODE_ZERO))->body_index =
      reader->parts.count;
  PUSH(reader->pool, reader->parts, (part){header, count, at, reader->passage});
  return header->partner + 1;
}

static passage *enter_use(reader *reader, statement_list *running, int at) {
  const statement *use = &running->items[at];
  int depth = reader->passage ? reader->passage->depth + 1 : 1;
  if (depth > LIMIT_USE_DEPTH)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, use->place, "uses nest deeper than the limit of %d",
            LIMIT_USE_DEPTH);
  if (++reader->uses > LIMIT_USES)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, use->place, "the uses of parts pass the limit of %d",
            LIMIT_USES);
  int name = symbol_member_name(reader, use);
  symbol_declare(reader, name, SAY_USE, use->place, value_group(reader, name));
  passage *made = passage_enter(reader, running, at + 1);
  made->name = name;
  made->depth = depth;
  return made;
}

static const source *source_in_use(reader *reader, source original) {
  const passage *use = reader->passage;
  original.from = use->statements.items[use->resume - 1].place;
  original.use = name_text(reader, use->name);
  return CLONE(reader->mechanism->pool, source, &original, 1);
}

static bool declares(const statement *each) {
  return each->name != NO_NAME && each->kind != SAY_INCLUDE && each->kind != SAY_PART;
}

static void prefix_names(reader *reader, statement_list *running) {
  for (statement *each = running->items; each < END_OF(*running); each++)
    if (declares(each)) each->name = name_in_use(reader, each->name, each->place);
}

const source *use_file(reader *reader, statement_list *running, int at, source file) {
  enter_use(reader, running, at);
  return source_in_use(reader, file);
}

static void use_argument(reader *reader, int name, place place, value given) {
  refuse_reserved(reader, name, place);
  symbol_declare(reader, name_in_use(reader, name, place), SAY_LET, place, given)->is_argument = true;
}

static void parse_part(reader *reader, const part *part, statement_list *out) {
  parser parser = {.pool = reader->passage->pool, .names = &reader->scope->names};
  RESERVE(parser.pool, *out, part->count);
  for (int i = 0; i < part->count; i++) {
    const statement *old = &part->statements[i];
    if (i == 0 || old->place.source != old[-1].place.source) parser.source = source_in_use(reader, *old->place.source);
    parser.first = parser.at = old->first;
    statement made = parse_statement(&parser);
    made.partner = old->partner - part->position;
    reader_spend(reader, parser.at - parser.first);
    if (declares(&made)) refuse_reserved(reader, made.name, made.place);
    PUSH(parser.pool, *out, made);
  }
  prefix_names(reader, out);
}

static signature signature_of(reader *reader, const statement *header) {
  const char **arguments = NEW(reader->scratch, const char *, header->arguments.count + 1);
  const char **optional = NEW(reader->scratch, const char *, header->arguments.count + 1);
  for (int i = 0, count = 0; i < header->arguments.count; i++) {
    arguments[i] = name_text(reader, header->arguments.items[i]);
    if (header->defaults.items[i].length) optional[count++] = arguments[i];
  }
  return (signature){string_format(reader->scratch, "`%s`", name_text(reader, header->name)), arguments, optional};
}

static _Noreturn void refuse_unknown_part(reader *reader, const instruction *call) {
  refuse_out_of_sight(reader, name_of_part(reader, call->name), call->place);
  suggestion near = {.wanted = name_text(reader, call->name)};
  for (int name = 0; name < reader->scope->symbols.count; name++)
    if (symbol_find(reader, name) && symbol_find(reader, name)->kind == SAY_PART)
      suggest(&near, strrchr(name_text(reader, name), ' ') + 1);
  suggest(&near, "urdf");
  const char *file = standard_file_of(reader, near.wanted);
  reader_refuse(reader, call->place, "there is no part `%s`%s", near.wanted,
                file        ? string_format(reader->scratch, "\nthe standard library has it: include \"cdae/%s\"", file)
                : near.best ? suggestion_text(reader->scratch, &near)
                            : "\na part is defined or included before it is used");
}

int use_part(reader *reader, statement_list *running, int at) {
  const statement *use = &running->items[at];
  const instruction *call = call_of(use);
  const symbol *found = symbol_seen(reader, name_of_part(reader, call->name), call->place);
  if (!found && strcmp(name_text(reader, call->name), "urdf") == 0) {
    use_robot(reader, running, at);
    return 0;
  }
  if (!found) refuse_unknown_part(reader, call);
  part part = reader->parts.items[found->body_index];
  signature signature = signature_of(reader, part.statements);
  const value **given = match_arguments(reader, use, &signature);
  passage *entered = enter_use(reader, running, at);
  entered->home = part.home;
  entered->horizon = found->order;
  parse_part(reader, &part, running);
  const statement *header = running->items;
  for (int i = 0; i < header->arguments.count; i++)
    use_argument(reader, header->arguments.items[i], header->place,
                 given[i] ? *given[i] : evaluate(reader, header->defaults.items[i]));
  return 1;
}
