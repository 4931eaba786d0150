#include "run/budget.h"

void budget_open(Budget *budget, Footprint limit) {
    *budget = (Budget){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .limit = limit};
}

Footprint budget_limit(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    Footprint limit = budget->limit;
    pthread_mutex_unlock(&budget->lock);
    return limit;
}

void budget_cap_device(Budget *budget, size_t bytes) {
    pthread_mutex_lock(&budget->lock);
    budget->limit.device = min_size(budget->limit.device, bytes);
    pthread_mutex_unlock(&budget->lock);
}

void budget_take(Budget *budget, Footprint wanted) {
    pthread_mutex_lock(&budget->lock);
    size_t ticket = budget->tickets_issued++;
    while (ticket != budget->tickets_served ||
           wanted.host > budget->limit.host - budget->taken.host ||
           wanted.device > budget->limit.device - budget->taken.device)
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->tickets_served++;
    budget->taken.host += wanted.host;
    budget->taken.device += wanted.device;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

void budget_return(Budget *budget, Footprint held) {
    pthread_mutex_lock(&budget->lock);
    budget->taken.host -= held.host;
    budget->taken.device -= held.device;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

bool budget_is_contended(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    bool contended = budget->tickets_issued != budget->tickets_served;
    pthread_mutex_unlock(&budget->lock);
    return contended;
}
