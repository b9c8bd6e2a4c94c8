/* From C: how much a dump needs, its largest value, and the lines that hold its peak.   c_peak PATH */
#include <highwater/c/highwater.h>
#include <inttypes.h>
#include <stdio.h>

static int keep_largest(void* context, const highwater_value* value) {
  uint64_t* const largest = context;
  if (value->size > *largest) *largest = value->size;
  return 0;
}

static int print(void* file, const char* bytes, size_t size) { return fwrite(bytes, 1, size, file) != size; }

int main(int count, char** words) {
  const highwater_input input = {.struct_size = sizeof input, .path = count == 2 ? words[1] : NULL};
  highwater_error error = {.struct_size = sizeof error};
  highwater_report* report = NULL;
  highwater_totals totals = {.struct_size = sizeof totals};
  uint64_t largest = 0;
  const highwater_visitor visitor = {.struct_size = sizeof visitor, .context = &largest, .value = keep_largest};
  const char* const options[] = {"by", "source", "top", "2", NULL};
  const highwater_question peak = {
      .struct_size = sizeof peak, .answer = "peak", .options = options, .write = print, .context = stdout};

  const int failed = highwater_open(&input, &report, &error) || highwater_get_problem(report, 0, &error) ||
                     highwater_get_totals(report, &totals, &error) || highwater_visit(report, &visitor, &error) ||
                     highwater_ask(report, &peak, &error);
  if (failed) {
    fprintf(stderr, "%s:%" PRIu64 ": %s\n", error.file, error.line, error.message);
  } else if (totals.device_bytes != HIGHWATER_UNKNOWN) {
    printf("%" PRIu64 " bytes in all, and %" PRIu64 " in the largest value\n", totals.device_bytes, largest);
  }
  highwater_close(report);
  return failed;
}
