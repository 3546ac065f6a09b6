// Ships just enough of a stream to recover within 100 ms. Tuples cost twice as much half way.
#include <stdio.h>

#include "pathtune.h"

#define TRY(call)                                   \
    do {                                            \
        pathtune_status status_ = (call);           \
        if (status_ != PATHTUNE_OK) return status_; \
    } while (0)

static pathtune_standby standby[PATHTUNE_STANDBY_ADAPTIVE_WORDS];

// The output queue is yours. This one is emptied by an acknowledgement every 100 tuples.
struct queue {
    uint8_t cost_ticks[100];
    uint32_t length, shipped;
};

static pathtune_standby_load load_of(const struct queue *queue, uint32_t from, uint32_t to) {
    pathtune_standby_load load = {.tuples = to - from, .priced = to - from, .bytes = 50 * (to - from)};
    for (uint32_t index = from; index < to; index++) load.cost_ticks += queue->cost_ticks[index];
    return load;
}

static pathtune_standby_load unshipped_at(void *context, uint32_t index) {
    const struct queue *queue = context;
    return load_of(queue, queue->shipped + index, queue->shipped + index + 1);
}

static pathtune_status on_tuple(struct queue *queue, uint32_t now, uint8_t cost_ticks) {
    queue->cost_ticks[queue->length++] = cost_ticks;
    pathtune_standby_load load = load_of(queue, queue->length - 1, queue->length);
    TRY(pathtune_standby_observe(standby, now, PATHTUNE_STANDBY_QUEUED, &load));
    TRY(pathtune_standby_update(standby, NULL));
    for (;;) {
        TRY(pathtune_standby_due(standby, queue->length - queue->shipped, unshipped_at, queue, &load));
        if (load.tuples == 0) return PATHTUNE_OK;
        queue->shipped += load.tuples; // Send them here.
        TRY(pathtune_standby_observe(standby, now, PATHTUNE_STANDBY_SHIPPED, &load));
        TRY(pathtune_standby_observe(standby, now, PATHTUNE_STANDBY_CONFIRMED, &load));
    }
}

static pathtune_status on_acknowledgement(struct queue *queue, uint32_t now) {
    pathtune_standby_load load = load_of(queue, 0, queue->length);
    queue->length = queue->shipped = 0;
    return pathtune_standby_observe(standby, now, PATHTUNE_STANDBY_TRIMMED, &load);
}

static pathtune_status run(void) {
    // Ticks are milliseconds, and the standby may take 40 kB a second.
    pathtune_standby_settings settings;
    TRY(pathtune_standby_defaults(&settings, 1000, 100, 40000));
    TRY(pathtune_standby_init_adaptive(standby, sizeof standby, &settings));

    struct queue queue = {.length = 0};
    for (uint32_t now = 0; now < 1000; now++) {
        TRY(on_tuple(&queue, now, now < 500 ? 1 : 2));
        if (queue.length < 100) continue;
        pathtune_standby_report report;
        TRY(pathtune_standby_get_report(standby, &report));
        printf("tick %u: shipped %u of 100, recovery %u ms\n", (unsigned)now,
               (unsigned)queue.shipped, (unsigned)report.recovery_ticks);
        TRY(on_acknowledgement(&queue, now));
    }
    return PATHTUNE_OK;
}

int main(void) {
    pathtune_status status = run();
    if (status != PATHTUNE_OK) printf("error: %s\n", pathtune_status_message(status));
    return status != PATHTUNE_OK;
}
