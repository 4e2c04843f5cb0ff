#include "support/shell.h"
#include "support/simulate.h"

TestSuite(model, .timeout = 60);

Test(model, null_is_harmless) {
  cdae_error error;
  cdae_model_free(NULL), cdae_sim_free(NULL), cdae_builder_free(NULL), cdae_builder_add(NULL, "coord x");
  cr_expect(!cdae_model_parse("coord", NULL) && !cdae_model_load("absent", NULL) && !cdae_sim_new(NULL, NULL));
  cr_expect(!cdae_model_parse(NULL, &error) && error.status == CDAE_ERROR_USAGE);
  cr_expect(!cdae_model_load(NULL, &error) && error.status == CDAE_ERROR_USAGE);
  cr_expect(!cdae_builder_build(NULL, &error) && error.status == CDAE_ERROR_MEMORY);
  cr_expect(cdae_sim_advance(NULL, 1) && cdae_sim_reset(NULL) && cdae_sim_error(NULL)->status);
  cr_expect(cdae_model_find(NULL, "x") == -1 && !cdae_model_name(NULL, 0) && isnan(cdae_sim_time(NULL)));
}

Test(model, an_error_names_its_file_line_and_column) {
  cdae_error error;
  scratch_write("m.cdae", "coord θ\nkinetic θ'^2*mass");
  cr_assert_null(cdae_model_load(scratch_path("m.cdae"), &error));
  cr_expect(error.status == CDAE_ERROR_MODEL && error.line == 2 && error.column == 14);
  cr_expect_str_eq(error.file, scratch_path("m.cdae"));
  cr_assert_null(cdae_model_load(scratch_path("absent.cdae"), &error));
  cr_expect(error.status == CDAE_ERROR_FILE && error.line == 0);
  EXPECT_CONTAINS(error.message, "absent.cdae: No such file");
}

Test(model, provided_bytes_stand_for_files) {
  static const char *const files[][2] = {
      {"m/top.cdae", "include \"sub/a.cdae\"\ninclude \"sub\\a.cdae\"\ninclude \"top.cdae\""},
      {"m/sub/a.cdae", "coord x = 0\nkinetic x'^2/2\nforce table(\"F.csv\", \"F\", t) on x"},
      {"m/sub/F.csv", "t,F\n0,0\n10,0\n"},
      {"m/sub/F.csv", "t,F\r\n0,2\r\n10,2\r\n"}};
  cdae_builder *builder = cdae_builder_new();
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    cdae_builder_provide(builder, files[i][0], files[i][1], strlen(files[i][1]));
  cdae_builder_file(builder, files[0][0]);
  cdae_error error = {0};
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  cr_assert_not_null(model, "%s", error.message);
  cdae_sim *sim = cdae_sim_new(model, NULL);
  double x = 0;
  cr_expect(!cdae_sim_advance(sim, 3) && !cdae_sim_get(sim, "x", &x, 1));
  EXPECT_NEAR(x, 9, 1e-6);
  cdae_sim_free(sim);
  cdae_model_free(model);
}

Test(model, slots_come_in_the_order_of_the_columns) {
  static const char *const names[] = {
      "t", "p[1]", "p[2]",          "p[1]'",        "p[2]'",         "i",      "s",     "s'", "rod", "system.c1",
      "u", "y",    "system.energy", "system.drift", "system.drift'", "p[1]''", "p[2]''"};
  cdae_model *model =
      cdae_model_parse("param k = 1\noutput y = 1\ninput u = 0\nmotion s = 0\nrate s' = u\nstate i = 0\n"
                       "rate i = 1\ncoord p[2]\nconstraint rod: p[1] = 0\nconstraint p[2] = 0",
                       NULL);
  for (int slot = 0; slot < 17; slot++) {
    cr_expect_str_eq(cdae_model_name(model, slot), names[slot]);
    cr_expect_eq(cdae_model_find(model, names[slot]), slot);
  }
  cr_expect(cdae_model_count(model, CDAE_COLUMNS) == 15 && cdae_model_count(model, CDAE_STATES) == 3);
  cr_expect(cdae_model_find(model, "p'") == 3 && cdae_model_size(model, "p'") == 2);
  cr_expect_eq(cdae_model_find(model, "k"), cdae_model_first(model, CDAE_PARAMETERS));
  cr_expect(cdae_model_find(model, "p[3]") == -1 && cdae_model_size(model, "") == 0);
  cr_expect_null(cdae_model_name(model, cdae_model_count(model, CDAE_SLOTS)));
  cdae_model_free(model);
}

Test(model, a_builder_takes_exact_doubles_and_its_models_outlive_it) {
  const double exact[] = {0.1 + 0.2, -M_PI, 0x1p-1074};
  double found[3];
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_param(builder, "a", exact, 3);
  cdae_builder_add(builder, "const N = %d\ncoord x[N]\nkinetic dot(x', x')", 2);
  cdae_model *first = cdae_builder_build(builder, NULL);
  cdae_builder_set(builder, "N=%d", 5);
  simulation run = {.model = cdae_builder_build(builder, NULL)};
  cdae_builder_free(builder);
  cr_expect(cdae_model_size(first, "x") == 2 && cdae_model_size(run.model, "x") == 5);
  run.sim = cdae_sim_new(run.model, NULL);
  cr_assert_eq(cdae_sim_get(run.sim, "a", found, 3), CDAE_OK);
  for (int i = 0; i < 3; i++) cr_expect_eq(found[i], exact[i]);
  cdae_model_free(first);
  simulation_end(run);
}

Test(model, a_builder_keeps_its_first_error) {
  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_param(builder, "first", &(double){NAN}, 1);
  cdae_builder_file(builder, "second");
  cr_expect_null(cdae_builder_build(builder, &error));
  EXPECT_CONTAINS(error.message, "`first` is not a finite number");
  cdae_builder_free(builder);
}
