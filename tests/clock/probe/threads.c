/* Threads, and the ways in which they wait for each other. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static void* partner(void* result) {
  pthread_mutex_lock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  sleep(10);
  pthread_mutex_unlock(&mutex);
  sleep(10);
  pthread_rwlock_unlock(&rwlock);
  sleep(10);
  pthread_cond_signal(&condition);
  sleep(10);
  pthread_barrier_wait(&barrier);
  sleep(10);
  return result;
}

static void threads(void) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&thread, NULL, partner, &barrier);
  sleep(1);
  pthread_mutex_lock(&mutex);
  say("mutex");
  pthread_rwlock_rdlock(&rwlock);
  say("rwlock");
  const struct timespec soon = {time(NULL) + 5, 0};
  check(pthread_cond_timedwait(&condition, &mutex, &soon) == ETIMEDOUT, "pthread_cond_timedwait");
  say("timeout");
  pthread_cond_wait(&condition, &mutex);
  say("condition");
  pthread_barrier_wait(&barrier);
  say("barrier");
  void* result = NULL;
  check(pthread_join(thread, &result) == 0 && result == &barrier, "pthread_join");
  say("joined");
}

static void* wait_for_ever(void* unused) {
  pthread_mutex_lock(&mutex);
  while (word_is("sleep")) sleep(1000);
  while (word_is("condition")) pthread_cond_wait(&condition, &mutex);
  return unused;
}

static void cancel(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_ever, NULL);
  sleep(60);
  pthread_cancel(thread);
  void* result = NULL;
  check(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED, "pthread_join");
  say("cancelled");
}

static unsigned long long history;

/* The sleeps often end together, and the history shows who went first. */
static void* contend(void* name) {
  for (unsigned round = 0; round < 5; ++round) {
    pthread_mutex_lock(&mutex);
    history = history * 31 + (unsigned long)name;
    usleep(history % 3);
    pthread_mutex_unlock(&mutex);
    usleep(history % 5);
  }
  return NULL;
}

static void race(void) {
  enum { RACERS = 70 }; /* more than one word of slots */
  pthread_t racers[RACERS];
  for (long racer = 0; racer < RACERS; ++racer) {
    pthread_create(&racers[racer], NULL, contend, (void*)racer);
  }
  for (int racer = 0; racer < RACERS; ++racer) pthread_join(racers[racer], NULL);
  printf("%llx\n", history);
}

const struct scene thread_scenes[] = {
    {"threads", threads}, {"cancel", cancel}, {"race", race}, {0}};
