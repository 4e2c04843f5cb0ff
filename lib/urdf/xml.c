#include "urdf/xml.h"

#include "base/text.h"
#include <expat.h>

static const char spaces[] = " \t\n";

typedef struct {
  pool *pool;
  const source *source;
  XML_Parser parser;
  int skipped; /* bytes before what Expat reads */
  xml_document document;
  xml_element *open;
  const char *tag, **attributes; /* of the element that opens */
  cdae_status status;            /* of a failure in a handler, which must wait until Expat returns */
  place entity;                  /* where one is declared */
} xml_reader;

static place present_place(const xml_reader *self) {
  long offset = self->skipped + XML_GetCurrentByteIndex(self->parser);
  return (place){self->source, offset < 0 ? 0 : (int)offset};
}

static char *copy_of(pool *pool, const char *text) { return string_copy(pool, text, (long)strlen(text)); }

static void add_element(void *argument) {
  xml_reader *self = argument;
  int count = 0;
  while (self->attributes[count]) count++;
  xml_element *made = NEW(self->pool, xml_element, 1);
  *made = (xml_element){copy_of(self->pool, self->tag), NEW(self->pool, const char *, count + 1), present_place(self),
                        .parent = self->open};
  for (int i = 0; i < count; i++) made->attributes[i] = copy_of(self->pool, self->attributes[i]);
  PUSH(self->pool, self->document, made);
  if (self->open) {
    *(self->open->last ? &self->open->last->next : &self->open->first) = made;
    self->open->last = made;
  }
  self->open = made;
}

static void on_open(void *user, const XML_Char *tag, const XML_Char **attributes) {
  xml_reader *self = user;
  self->tag = tag;
  self->attributes = attributes;
  if (!self->status) self->status = trap_run(pool_trap(self->pool), add_element, self);
  if (self->status) XML_StopParser(self->parser, XML_FALSE);
}

static void on_close(void *user, const XML_Char *tag) {
  (void)tag;
  xml_reader *self = user;
  if (!self->status) self->open = self->open->parent;
}

/* Expat would drop an entity that an outside file might declare, even from the middle of a number. */
static int on_outside_declarations(void *user) {
  xml_reader *self = user;
  self->entity = present_place(self);
  return XML_STATUS_ERROR;
}

static void on_entity(void *user, const XML_Char *name, int is_parameter, const XML_Char *value, int length,
                      const XML_Char *base, const XML_Char *system, const XML_Char *public, const XML_Char *notation) {
  (void)name, (void)is_parameter, (void)value, (void)length, (void)base, (void)system, (void)public, (void)notation;
  xml_reader *self = user;
  self->entity = present_place(self);
  XML_StopParser(self->parser, XML_FALSE);
}

static _Noreturn void refuse(const xml_reader *self) {
  trap *trap = pool_trap(self->pool);
  enum XML_Error code = XML_GetErrorCode(self->parser);
  if (self->status) fail_with(trap, &trap->error);
  if (code == XML_ERROR_NO_MEMORY) fail(trap, CDAE_ERROR_MEMORY, "out of memory");
  if (self->entity.source)
    fail_at(trap, CDAE_ERROR_MODEL, self->entity,
            "XML entities are not expanded\nremove the DOCTYPE, and write their values out");
  bool is_unclosed = self->open && (code == XML_ERROR_TAG_MISMATCH || code == XML_ERROR_NO_ELEMENTS);
  fail_at(trap, CDAE_ERROR_MODEL, present_place(self), "bad XML: %s%s",
          is_unclosed && code == XML_ERROR_NO_ELEMENTS ? "the file ends too soon" : XML_ErrorString(code),
          is_unclosed ? string_format(self->pool, "\nthe <%s> of line %d is still open", self->open->tag,
                                      place_line(self->open->place))
                      : "");
}

static void free_parser(void *parser) { XML_ParserFree(parser); }

xml_document xml_read(pool *owner, const source *source) {
  pool *open = pool_child(owner);
  /* The text is UTF-8 by now, whatever it declares. XML allows no blank line before that declaration, but ROS does. */
  xml_reader self = {owner, source, XML_ParserCreate("UTF-8"), .skipped = (int)strspn(source->text, spaces)};
  if (!self.parser) fail(pool_trap(owner), CDAE_ERROR_MEMORY, "out of memory");
  pool_defer(open, free_parser, self.parser);
  XML_SetUserData(self.parser, &self);
  XML_SetElementHandler(self.parser, on_open, on_close);
  XML_SetEntityDeclHandler(self.parser, on_entity);
  XML_SetNotStandaloneHandler(self.parser, on_outside_declarations);
  const char *text = source->text + self.skipped;
  if (XML_Parse(self.parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK) refuse(&self);
  pool_free(open);
  return self.document;
}

static const xml_element *first_with(const xml_element *from, const char *tag) {
  while (from && strcmp(from->tag, tag) != 0) from = from->next;
  return from;
}

const xml_element *xml_child(const xml_element *parent, const char *tag) {
  return parent ? first_with(parent->first, tag) : NULL;
}

const xml_element *xml_next(const xml_element *element) { return first_with(element->next, element->tag); }

const char *xml_attribute(const xml_element *element, const char *name) {
  for (int i = 0; element && element->attributes[i]; i += 2)
    if (strcmp(element->attributes[i], name) == 0) return element->attributes[i + 1];
  return NULL;
}

/* Expat gives no places for attributes. But the tag is well formed, so its values lie in order between quotes. */
place xml_attribute_place(const xml_element *element, const char *name) {
  const char *text = element->place.source->text, *at = text + element->place.offset;
  for (int i = 0; element->attributes[i] && (at = strpbrk(at, "\"'")); i += 2) {
    if (strcmp(element->attributes[i], name) == 0) return (place){element->place.source, (int)(at + 1 - text)};
    at = strchrnul(at + 1, *at);
    at += *at != '\0';
  }
  return element->place;
}
