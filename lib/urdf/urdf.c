#include "urdf/fields.h"

#include "base/limits.h"
#include "base/text.h"
#include <math.h>
#include <strings.h>

/* A link, while they are still in the file's order. */
typedef struct {
  urdf_link link; /* its frame is in the parent's */
  const xml_element *joint;
  int last_child, elder; /* `elder` is the sibling before it */
  int position;          /* in the robot, or URDF_NONE */
} listed_link;

typedef struct {
  pool *pool;
  LIST(listed_link) links;
  names link_names, joint_names;
  int_list children; /* of the joints */
} describer;

static void read_inertial(pool *pool, const xml_element *inertial, urdf_link *link) {
  link->inertial = field_origin(pool, inertial);
  link->inertia_place = link->place;
  if (!inertial || !inertial->first) return;
  link->mass = field_amount(pool, field_child(pool, inertial, "mass"), "value", NAN);
  if (link->mass == 0 && !xml_child(inertial, "inertia")) return;
  const xml_element *inertia = field_child(pool, inertial, "inertia");
  link->inertia_place = inertia->place;
  link->inertia.xx = field_number(pool, inertia, "ixx", NAN);
  link->inertia.yy = field_number(pool, inertia, "iyy", NAN);
  link->inertia.zz = field_number(pool, inertia, "izz", NAN);
  link->inertia.xy = field_number(pool, inertia, "ixy", 0);
  link->inertia.xz = field_number(pool, inertia, "ixz", 0);
  link->inertia.yz = field_number(pool, inertia, "iyz", 0);
}

/* Returns the number of an earlier element with the same name, or URDF_NONE. */
static int add_name(pool *pool, names *known, const xml_element *element) {
  const char *name = field_text(pool, element, "name");
  if (strlen(name) > LIMIT_NAME_BYTES)
    fail_at(pool_trap(pool), CDAE_ERROR_LIMIT, element->place, "this name passes the limit of %d bytes",
            LIMIT_NAME_BYTES);
  int count = known->list.count;
  int index = names_add(known, name, (int)strlen(name));
  return index < count ? index : URDF_NONE;
}

static void add_link(describer *self, const urdf_palette *palette, const xml_element *element) {
  int earlier = add_name(self->pool, &self->link_names, element);
  urdf_link made = {xml_attribute(element, "name"), element->place, .parent = URDF_NONE, .joint.leader = URDF_NONE,
                    .frame = urdf_identity()};
  if (earlier != URDF_NONE)
    field_refuse(self->pool, element->place, "there is a link `%s` already, on line %d", made.name,
                 place_line(self->links.items[earlier].link.place));
  read_inertial(self->pool, xml_child(element, "inertial"), &made);
  shapes_read(self->pool, palette, element, &made);
  PUSH(self->pool, self->links, (listed_link){made, NULL, URDF_NONE, URDF_NONE, URDF_NONE});
}

/* The number of the link or joint that an attribute of that name refers to. */
static int referred(const describer *self, const xml_element *element, const char *kind, const names *known) {
  const char *name = field_text(self->pool, element, kind);
  int found = names_find(known, name, (int)strlen(name));
  if (found >= 0) return found;
  suggestion near = {.wanted = name};
  for (int i = 0; i < known->list.count; i++) suggest(&near, known->list.items[i]);
  field_refuse(self->pool, xml_attribute_place(element, kind), "there is no %s `%s`%s", kind, name,
               suggestion_text(self->pool, &near));
}

static urdf_joint_type read_type(pool *pool, const xml_element *element) {
  static const char *const types[] = {
      [URDF_FIXED] = "fixed",         [URDF_REVOLUTE] = "revolute", [URDF_CONTINUOUS] = "continuous",
      [URDF_PRISMATIC] = "prismatic", [URDF_PLANAR] = "planar",     [URDF_FLOATING] = "floating"};
  const char *type = field_text(pool, element, "type");
  for (int i = 0; i < COUNT_OF(types); i++)
    if (strcmp(types[i], type) == 0) return (urdf_joint_type)i;
  field_refuse(pool, xml_attribute_place(element, "type"),
               "a joint is revolute, continuous, prismatic, fixed, floating or planar, and not `%s`", type);
}

/* The format has 0 for a limit that is left out. CAD programs write 0 for every bound that nobody entered, and others
 * write a range or an effort below 0 for "none". */
static void read_bounds(pool *pool, const xml_element *limit, urdf_joint *joint) {
  joint->effort = field_bound(pool, limit, "effort", INFINITY);
  joint->has_blank_bounds = joint->effort <= 0;
  if (joint->has_blank_bounds) joint->effort = INFINITY;
  if (joint->type != URDF_REVOLUTE && joint->type != URDF_PRISMATIC) return;
  if (!xml_attribute(limit, "lower") && !xml_attribute(limit, "upper")) return;
  double lower = field_bound(pool, limit, "lower", 0);
  double upper = field_bound(pool, limit, "upper", 0);
  if (lower < upper || (lower == upper && lower != 0 && isfinite(lower))) {
    joint->lower = lower;
    joint->upper = upper;
  } else {
    joint->has_blank_bounds = true;
  }
}

static urdf_joint read_joint(pool *pool, const xml_element *element) {
  urdf_joint made = {xml_attribute(element, "name"),
                     element->place,
                     read_type(pool, element),
                     .lower = -INFINITY,
                     .upper = INFINITY,
                     .effort = INFINITY,
                     .leader = URDF_NONE};
  if (made.type == URDF_FIXED || made.type == URDF_FLOATING) return made;
  const xml_element *axis = xml_child(element, "axis");
  vector3 given = field_vector(pool, axis, "xyz", (vector3){1, 0, 0});
  double length = hypot(hypot(given.x, given.y), given.z);
  if (!isnormal(length))
    field_refuse(pool, xml_attribute_place(axis, "xyz"), "the axis of `%s` has no direction", made.name);
  made.axis = (vector3){given.x / length, given.y / length, given.z / length};
  read_bounds(pool, xml_child(element, "limit"), &made);
  made.damping = field_amount(pool, xml_child(element, "dynamics"), "damping", 0);
  made.friction = field_amount(pool, xml_child(element, "dynamics"), "friction", 0);
  return made;
}

static void add_joint(describer *self, const xml_element *element) {
  pool *pool = self->pool;
  int earlier = add_name(pool, &self->joint_names, element);
  urdf_joint made = read_joint(pool, element);
  if (earlier != URDF_NONE)
    field_refuse(pool, element->place, "there is a joint `%s` already, on line %d", made.name,
                 place_line(self->links.items[self->children.items[earlier]].joint->place));
  int parent = referred(self, field_child(pool, element, "parent"), "link", &self->link_names);
  int index = referred(self, field_child(pool, element, "child"), "link", &self->link_names);
  listed_link *child = &self->links.items[index];
  if (child->joint)
    field_refuse(pool, element->place,
                 "the link `%s` has two parents, by the joint `%s` and by `%s` on line %d\n"
                 "a URDF file holds a tree; close a loop with a `joint` in the model that uses it",
                 child->link.name, made.name, child->link.joint.name, place_line(child->joint->place));
  child->joint = element;
  child->link.joint = made;
  child->link.parent = parent;
  child->link.frame = field_origin(pool, element);
  child->elder = self->links.items[parent].last_child;
  self->links.items[parent].last_child = index;
  PUSH(pool, self->children, index);
}

static void read_mimic(const describer *self, listed_link *follower) {
  urdf_joint *joint = &follower->link.joint;
  const xml_element *mimic = joint->type == URDF_FIXED ? NULL : xml_child(follower->joint, "mimic");
  if (!mimic) return;
  joint->leader = self->children.items[referred(self, mimic, "joint", &self->joint_names)];
  urdf_joint_type other = self->links.items[joint->leader].link.joint.type;
  if (!urdf_has_one_freedom(joint->type) || !(urdf_has_one_freedom(other) || other == URDF_FIXED))
    field_refuse(self->pool, mimic->place, "a planar or floating joint can neither mimic nor be mimicked");
  joint->multiplier = field_number(self->pool, mimic, "multiplier", 1);
  joint->offset = field_number(self->pool, mimic, "offset", 0);
}

/* Each pass halves the chains of joints that mimic others, so only a circle outlasts all of them. */
static void shorten_mimics(const describer *self) {
  for (long reach = 1; reach <= 2L * self->links.count; reach *= 2)
    for (listed_link *each = self->links.items; each < END_OF(self->links); each++) {
      urdf_joint *joint = &each->link.joint;
      if (joint->leader == URDF_NONE) continue;
      urdf_joint leader = self->links.items[joint->leader].link.joint;
      if (leader.leader == URDF_NONE) continue;
      if (reach > self->links.count)
        field_refuse(self->pool, joint->place, "the joints that `%s` mimics go round in a circle", joint->name);
      joint->offset += joint->multiplier * leader.offset;
      joint->multiplier *= leader.multiplier;
      joint->leader = leader.leader;
    }
}

static int find_root(const describer *self) {
  int root = URDF_NONE;
  for (int i = 0; i < self->links.count; i++) {
    const urdf_link *each = &self->links.items[i].link;
    if (each->parent != URDF_NONE) continue;
    if (root != URDF_NONE)
      field_refuse(self->pool, each->place, "no joints lead from the link `%s` to `%s`\na robot has one root link",
                   self->links.items[root].link.name, each->name);
    root = i;
  }
  return root;
}

static urdf_robot put_in_order(const describer *self) {
  urdf_robot made = {0};
  int_list pending = {0};
  int root = find_root(self);
  if (root != URDF_NONE) PUSH(self->pool, pending, root);
  while (pending.count) {
    listed_link *each = &self->links.items[pending.items[--pending.count]];
    urdf_link link = each->link;
    if (link.parent != URDF_NONE) {
      link.parent = self->links.items[link.parent].position;
      link.frame = urdf_compose(made.items[link.parent].frame, link.frame);
    }
    vector3 centre = urdf_compose(link.frame, link.inertial).origin;
    if (!isfinite(v3_dot(centre, centre)))
      field_refuse(self->pool, link.place, "the link `%s` lies too far away for a double", link.name);
    each->position = made.count;
    PUSH(self->pool, made, link);
    for (int child = each->last_child; child != URDF_NONE; child = self->links.items[child].elder)
      PUSH(self->pool, pending, child);
  }
  for (const listed_link *each = self->links.items; each < END_OF(self->links); each++)
    if (each->position == URDF_NONE)
      field_refuse(self->pool, each->link.joint.place, "the parents of the link `%s` go round in a circle",
                   each->link.name);
  for (urdf_link *each = made.items; each < END_OF(made); each++)
    if (each->joint.leader != URDF_NONE) each->joint.leader = self->links.items[each->joint.leader].position;
  return made;
}

bool urdf_is_source(const source *source) {
  const char *ending = strrchr(source->name, '.');
  return urdf_is_text(source->text) || (ending && strcasecmp(ending, ".urdf") == 0);
}

urdf_robot urdf_read(pool *pool, const source *source, urdf_slips *slips) {
  xml_document document = xml_read(pool, source);
  for (int i = 0; i < document.count; i++)
    if (strncmp(document.items[i]->tag, "xacro:", strlen("xacro:")) == 0)
      field_refuse_xacro(pool, document.items[i]->place);
  const xml_element *top = document.items[0];
  if (strcmp(top->tag, "robot") != 0)
    field_refuse(pool, top->place, "this is not URDF, which begins with <robot> and not with <%s>", top->tag);
  describer self = {pool, .link_names.pool = pool, .joint_names.pool = pool};
  urdf_palette palette = palette_read(pool, &document);
  for (const xml_element *each = field_child(pool, top, "link"); each; each = xml_next(each))
    add_link(&self, &palette, each);
  for (const xml_element *each = xml_child(top, "joint"); each; each = xml_next(each)) add_joint(&self, each);
  for (int i = 0; i < self.links.count; i++) read_mimic(&self, &self.links.items[i]);
  shorten_mimics(&self);
  *slips = slips_find(pool, &document);
  return put_in_order(&self);
}
