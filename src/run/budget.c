#include "run/budget.h"

void budget_open(Budget *budget, Footprint limit) {
    *budget = (Budget){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .host_limit = limit.host,
                       .device_limit = limit.device};
}

Footprint budget_limit(Budget *budget) {
    return (Footprint){budget->host_limit, budget->device_limit};
}

void budget_set_device(Budget *budget, size_t max_bytes, bool is_shared) {
    pthread_mutex_lock(&budget->lock);
    budget->device_limit = min_size(budget->device_limit, max_bytes);
    budget->is_shared = is_shared;
    pthread_mutex_unlock(&budget->lock);
}

size_t budget_host_bytes(const Budget *budget, Footprint footprint) {
    return footprint.host + (budget->is_shared ? footprint.device : 0);
}

static bool take_if_free(Budget *budget, Footprint wanted) {
    if (budget_host_bytes(budget, wanted) >
            budget->host_limit - budget_host_bytes(budget, budget->taken) ||
        wanted.device > budget->device_limit - budget->taken.device)
        return false;
    budget->taken.host += wanted.host;
    budget->taken.device += wanted.device;
    return true;
}

void budget_take(Budget *budget, Footprint wanted) {
    pthread_mutex_lock(&budget->lock);
    size_t ticket = budget->tickets_issued++;
    if (budget->on_contention)
        budget->on_contention(budget->context);
    while (ticket != budget->tickets_served || !take_if_free(budget, wanted))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->tickets_served++;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

bool budget_try_to_take(Budget *budget, Footprint wanted) {
    pthread_mutex_lock(&budget->lock);
    bool is_taken = !budget_is_contended(budget) && take_if_free(budget, wanted);
    pthread_mutex_unlock(&budget->lock);
    return is_taken;
}

void budget_return(Budget *budget, Footprint held) {
    pthread_mutex_lock(&budget->lock);
    budget->taken.host -= held.host;
    budget->taken.device -= held.device;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

bool budget_is_contended(Budget *budget) {
    return budget->tickets_issued != budget->tickets_served;
}
