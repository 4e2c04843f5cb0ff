#include "report/mesh/page_meshes.h"

#include "base/names.h"
#include "base/text.h"
#include "report/mesh/mesh.h"

/* The meshes share these triangles, which take about 5 MB of a page. */
enum { PAGE_TRIANGLES = 400000, FEWEST_TRIANGLES = 200 };

typedef struct {
  const look *look;
  const char *fault; /* or NULL */
  int number;
} mesh_file;

static const char *write_mesh(page *page, pool *scratch, const look *look, int most_triangles) {
  const char *path = mesh_find(scratch, look->folder, look->mesh);
  if (!path) return "there is no such file";
  triangle_list triangles = {0};
  const char *fault = mesh_read(scratch, path, &triangles);
  if (fault) return string_format(page->pool, "%s", fault);
  mesh made = mesh_simplify(scratch, &triangles, most_triangles);
  int positions = page_block(page, made.positions.items, (size_t)made.positions.count * sizeof(int16_t));
  int corners = page_block(page, made.corners.items, (size_t)made.corners.count * sizeof(uint16_t));
  int colours = page_block(page, made.colours.items, (size_t)made.colours.count);
  json json = page_json_open(page, "mesh");
  json_numbers(&json, "centre", made.centre, 3);
  json_numbers(&json, "sides", made.sides, 3);
  json_number(&json, "positions", positions);
  json_number(&json, "corners", corners);
  json_number(&json, "colours", colours);
  page_json_close(page, &json);
  return NULL;
}

static void warn(page *page, const mesh_file *first, int count) {
  text made = {.pool = page->pool};
  text_format(&made, "the mesh %s cannot be shown: %s\nsticks stand in for it", first->look->mesh, first->fault);
  if (count > 1) text_format(&made, ", and for %d more", count - 1);
  if (strstr(first->look->mesh, "package://") && strstr(first->fault, "no such file"))
    text_add(&made, "; set ROS_PACKAGE_PATH to the folder that holds the package");
  text shown = {.pool = page->pool}; /* Assimp quotes a file's bytes, which must not send commands to the terminal */
  for (int at = 0, size = 0; at < made.count; at += size) {
    int code = text_character(made.items + at, &size);
    text_add_character(&shown, code < ' ' && code != '\n' ? ' ' : code);
  }
  page->lacking = text_string(&shown);
}

static void write_files(page *page, mesh_file *files, int count) {
  int share = PAGE_TRIANGLES / (count + 1);
  share = share > MESH_MOST_TRIANGLES ? MESH_MOST_TRIANGLES : share < FEWEST_TRIANGLES ? FEWEST_TRIANGLES : share;
  const mesh_file *first_failed = NULL;
  int written = 0;
  for (int i = 0; i < count; i++) {
    pool *scratch = pool_child(page->pool);
    files[i].fault = write_mesh(page, scratch, files[i].look, share);
    files[i].number = files[i].fault ? MESH_HIDDEN : written++;
    if (files[i].fault && !first_failed) first_failed = &files[i];
    pool_free(scratch);
  }
  if (first_failed) warn(page, first_failed, count - written);
}

const int *page_meshes(page *page, const drawing_list *shapes) {
  pool *pool = page->pool;
  int *made = NEW(pool, int, shapes->count);
  mesh_file *files = NEW(pool, mesh_file, shapes->count);
  names known = {.pool = pool};
  int bodies = 0;
  for (int i = 0; i < shapes->count; i++) {
    const look *look = shapes->items[i].look;
    made[i] = MESH_NONE;
    if (look && look->body >= bodies) bodies = look->body + 1;
    if (!look || !look->mesh) continue;
    const char *key = string_format(pool, "%s\n%s", look->folder, look->mesh);
    made[i] = names_add(&known, key, (int)strlen(key));
    files[made[i]].look = look;
  }
  write_files(page, files, known.list.count);
  bool *lacks = NEW(pool, bool, bodies);
  for (int i = 0; i < shapes->count; i++) {
    if (made[i] == MESH_NONE) continue;
    made[i] = files[made[i]].number;
    lacks[shapes->items[i].look->body] |= made[i] == MESH_HIDDEN;
  }
  for (int i = 0; i < shapes->count; i++) {
    const look *look = shapes->items[i].look;
    if (look && look->stands_in && !lacks[look->body]) made[i] = MESH_HIDDEN;
  }
  return made;
}
