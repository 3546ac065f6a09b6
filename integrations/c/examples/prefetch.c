// Keeps a buffer stocked from a source that slows down half way, and prints each new resilience.
#include <stdio.h>

#include "pathtune.h"

#define TRY(call)                                   \
    do {                                            \
        pathtune_status status_ = (call);           \
        if (status_ != PATHTUNE_OK) return status_; \
    } while (0)

static pathtune_prefetch prefetch[PATHTUNE_PREFETCH_ADAPTIVE_WORDS];

// The pretend source: how many fetches land at each of the next ticks.
enum { HORIZON = 32 };
static uint32_t landing[HORIZON];
static uint32_t missed;

// In firmware these mask and restore the interrupt that calls on_tick.
static void lock(void) {}
static void unlock(void) {}

// The interrupt handler: take what has landed, serve one demand, and order what is wanted.
static pathtune_status on_tick(uint32_t now, uint32_t fetch_ticks) {
    pathtune_prefetch_outcome outcome;
    uint32_t wanted, landed = landing[now % HORIZON];
    landing[now % HORIZON] = 0;
    TRY(pathtune_prefetch_observe(prefetch, now, PATHTUNE_PREFETCH_DELIVERED, landed, NULL));

    TRY(pathtune_prefetch_observe(prefetch, now, PATHTUNE_PREFETCH_DEMAND, 1, &outcome));
    missed += outcome.missed;

    TRY(pathtune_prefetch_wanted(prefetch, &wanted));
    landing[(now + fetch_ticks) % HORIZON] += wanted;
    return pathtune_prefetch_observe(prefetch, now, PATHTUNE_PREFETCH_STARTED, wanted, NULL);
}

// The main loop's part. The slow step runs with the interrupt enabled.
static pathtune_status update(pathtune_prefetch_decision *decision) {
    lock();
    pathtune_status status = pathtune_prefetch_hand_over(prefetch);
    unlock();
    if (status == PATHTUNE_NOT_DUE) return PATHTUNE_OK;
    TRY(status);
    TRY(pathtune_prefetch_decide(prefetch, decision));
    lock();
    status = pathtune_prefetch_apply(prefetch);
    unlock();
    return status;
}

static pathtune_status run(void) {
    pathtune_prefetch_settings settings;
    TRY(pathtune_prefetch_defaults(&settings, PATHTUNE_GOAL_WEIGHT, 0.9f, 64));
    TRY(pathtune_prefetch_init_adaptive(prefetch, sizeof prefetch, &settings));

    pathtune_prefetch_decision decision = {.resilience = 1};
    for (uint32_t now = 0; now < 4000; now++) {
        uint32_t before = decision.resilience;
        TRY(on_tick(now, now < 2000 ? 8 : 20));
        TRY(update(&decision));
        if (decision.resilience != before)
            printf("tick %u: resilience %u\n", (unsigned)now, (unsigned)decision.resilience);
    }
    printf("%u of 4000 demands waited\n", (unsigned)missed);
    return PATHTUNE_OK;
}

int main(void) {
    pathtune_status status = run();
    if (status != PATHTUNE_OK) printf("error: %s\n", pathtune_status_message(status));
    return status != PATHTUNE_OK;
}
