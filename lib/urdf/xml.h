/* An XML text as a tree of elements, by Expat. Text between tags is dropped, and no entity is expanded. */
#ifndef CDAE_URDF_XML_H
#define CDAE_URDF_XML_H

#include "base/place.h"
#include "base/pool.h"

typedef struct xml_element {
  const char *tag;
  const char **attributes; /* names and values in turn, and then NULL */
  place place;
  struct xml_element *parent, *first, *last, *next; /* `first` and `last` of its children */
} xml_element;

/* All the elements, in the order of their opening tags, so the root is first. */
typedef LIST(const xml_element *) xml_document;

xml_document xml_read(pool *pool, const source *source);

const xml_element *xml_child(const xml_element *parent, const char *tag); /* the first; NULL also if `parent` is */
const xml_element *xml_next(const xml_element *element);                  /* the next sibling with its tag */
const char *xml_attribute(const xml_element *element, const char *name);  /* NULL also if `element` is */

/* Of an attribute's value; or of the element, if it has no such attribute. */
place xml_attribute_place(const xml_element *element, const char *name);

#endif
