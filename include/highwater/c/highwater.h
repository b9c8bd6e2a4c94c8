/* highwater's C99 interface. Link the CMake target highwater::c, or compile one C++ file that includes
 * <highwater/c/src.hpp>.
 *
 * Structs grow at their ends. In one that you own, set `struct_size` to its `sizeof`, or the call is refused. A
 * shorter one, from an older header, is taken to have zeros in the fields that it lacks, and those are never written.
 * Text is UTF-8 with a final zero. A report is for one thread at a time, and different reports share nothing that
 * changes. */
#ifndef HIGHWATER_C_HIGHWATER_H
#define HIGHWATER_C_HIGHWATER_H

/* NOLINTBEGIN(modernize-use-using) */
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define HIGHWATER_C_API __attribute__((visibility("default")))
#else
#define HIGHWATER_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A figure that the input does not give. It is larger than any budget. */
#define HIGHWATER_UNKNOWN UINT64_MAX

typedef enum highwater_status {
  HIGHWATER_OK = 0,
  HIGHWATER_UNREADABLE = 1,   /* a file cannot be opened or read */
  HIGHWATER_WRONG_FORMAT = 2, /* it holds nothing that highwater reads */
  HIGHWATER_DAMAGED = 3,      /* it is cut short, malformed, inconsistent or past a limit */
  HIGHWATER_BAD_REQUEST = 4,  /* the arguments are wrong, or do not fit this input */
  HIGHWATER_STOPPED = 5,      /* by one of your callbacks */
  HIGHWATER_INTERNAL = 6,     /* out of memory, or a callback threw */
  HIGHWATER_CHECK_FAILED = 7  /* the answer to "check" was written whole, and says why */
} highwater_status;

/* Every function that takes one accepts NULL. */
typedef struct highwater_error {
  size_t struct_size;
  uint64_t line; /* 0 if it is about the whole file */
  uint64_t column;
  char file[1024];
  char message[1024];
} highwater_error;

/* All the modules of an input. Questions are about the first, unless one was chosen by name. */
typedef struct highwater_report highwater_report;

typedef struct highwater_input {
  size_t struct_size;
  const char* path; /* a file, a folder or "-"; or NULL, and then these bytes, which are copied: */
  const void* bytes;
  size_t size;
  const void* module_bytes; /* optional, for bytes: a dump's HLO text, or the bare module of a bare assignment */
  size_t module_size;
  const char* name;        /* optional: what errors call the bytes */
  const char* backend;     /* optional, for bytes: "cpu", "gpu" or "tpu" */
  const char* module_name; /* optional: as the command's --module */
} highwater_input;

/* A damaged input opens if any of it can be read: see `highwater_get_problem`. */
HIGHWATER_C_API highwater_status highwater_open(const highwater_input* input, highwater_report** report,
                                                highwater_error* error);
HIGHWATER_C_API void highwater_close(highwater_report* report);

/* The damage, and whatever could not be read, by number from 0. HIGHWATER_OK means that there is no more. */
HIGHWATER_C_API highwater_status highwater_get_problem(const highwater_report* report, size_t index,
                                                       highwater_error* problem);

typedef struct highwater_totals {
  size_t struct_size;
  uint64_t device_bytes; /* what the runtime must find in the accelerator's main memory */
  uint64_t steps;
  size_t spaces;
  int verified;  /* whether the input shows that no allocation is missing */
  int estimated; /* whether the plan was worked out from the module, and is not the compiler's own */
} highwater_totals;

typedef struct highwater_space {
  size_t struct_size;
  uint64_t color;
  uint64_t reserved_bytes, argument_bytes, output_bytes, alias_bytes, constant_bytes, temp_bytes;
  uint64_t peak_time, peak_bytes, slack_bytes, max_live_bytes;
  int on_device;
} highwater_space;

HIGHWATER_C_API highwater_status highwater_get_totals(const highwater_report* report, highwater_totals* totals,
                                                      highwater_error* error);
HIGHWATER_C_API highwater_status highwater_get_space(const highwater_report* report, size_t index,
                                                     highwater_space* space, highwater_error* error);

/* These four last, with their text, until your callback returns. */
typedef struct highwater_allocation {
  uint64_t index, size, color;
  const char* kind; /* "temp", "argument", "donated", "output", "constant" and so on */
} highwater_allocation;

typedef struct highwater_value {
  uint64_t id, allocation, color, offset, size;
  const char *name, *shape, *kind;
  const char *opcode, *op_name, *source, *argument; /* empty if unknown; `source` is "path:line" */
} highwater_value;

typedef struct highwater_live_range {
  uint64_t value_id, start, end; /* both ends are inclusive */
} highwater_live_range;

typedef struct highwater_phase { /* of a Poplar op */
  uint64_t op, executions, cycles, vertices, tiles_computing, tiles_exchanging, exchange_code_bytes;
  const char *name, *kind;
} highwater_phase;

/* Any callback can be NULL. One that returns anything but 0 stops the visit. */
typedef struct highwater_visitor {
  size_t struct_size;
  void* context;
  int (*allocation)(void* context, const highwater_allocation* item);
  int (*value)(void* context, const highwater_value* item);
  int (*live_range)(void* context, const highwater_live_range* item);
  int (*phase)(void* context, const highwater_phase* item);
} highwater_visitor;

HIGHWATER_C_API highwater_status highwater_visit(const highwater_report* report, const highwater_visitor* visitor,
                                                 highwater_error* error);

/* Takes the next piece of an answer, which has no final zero. Returning anything but 0 stops the answer. */
typedef int (*highwater_writer)(void* context, const char* bytes, size_t size);

/* Gathers an answer in memory, for a language whose callbacks are slow or can be interrupted. Start with one that is
 * all zeros, and pass it as the context of the writer `highwater_append`. This struct never grows. */
typedef struct highwater_buffer {
  char* bytes; /* with a final zero; NULL until something is written */
  size_t size, capacity;
} highwater_buffer;

HIGHWATER_C_API int highwater_append(void* buffer, const char* bytes, size_t size);
HIGHWATER_C_API void highwater_free_buffer(highwater_buffer* buffer);

typedef struct highwater_question {
  size_t struct_size;
  /* The command's name, or an export's: "overview" (the one screen), "summary", "peak", "value", "advise",
   * "predict", "diff", "check", "records", "report", "csv", "perfetto", "pprof" or "folded". "values" is the visitor's
   * values and ranges, as JSON with the names of their fields. */
  const char* answer;
  /* Optional: names and values by turns, ending in NULL, such as {"by", "scope", "format", "json", NULL}. Each answer
   * takes the options of its command: by, at, space, tile, frame, top, budget, max-growth, set (once for each
   * axis), largest, and against (a path). There are also format (text, json or markdown), width, name (for "value") and
   * template (for "report": the contents of share/highwater/page.html). */
  const char* const* options;
  const highwater_report* against; /* the earlier run: needed by "diff", and optional for "check" and "report" */
  highwater_writer write;
  void* context;
  /* Optional, with the format "json": the same answer is then written as text too, with this as the context. */
  void* text_context;
} highwater_question;

/* "check" returns HIGHWATER_OK only if it passed. */
HIGHWATER_C_API highwater_status highwater_ask(highwater_report* report, const highwater_question* question,
                                               highwater_error* error);

/* Refuses a path if writing to it would destroy one of the report's own files. */
HIGHWATER_C_API highwater_status highwater_refuse_overwrite(const highwater_report* report, const char* path,
                                                            highwater_error* error);

/* Reads "16GiB", "1.5 GB" or "4096B". For anything else it fails and gives 0, a budget that nothing fits. */
HIGHWATER_C_API highwater_status highwater_parse_budget(const char* text, uint64_t* budget, highwater_error* error);

HIGHWATER_C_API const char* highwater_version(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */

#endif
