#include "report/sources.h"

#include "model/model.h"
#include "study/control/point.h"

const char *model_data_file(const cdae_model *model, int index) {
  return index < model->mechanism->data_files.count ? model->mechanism->data_files.items[index] : NULL;
}

const char *point_data_file(const cdae_point *point, int index) {
  return index < point->data_files.count ? point->data_files.items[index] : NULL;
}
