#include "server/db/driver.h"

vv_db *vv_db_take(vv_db_pool *pool) {
  pthread_mutex_lock(&pool->lock);
  for (;; pthread_cond_wait(&pool->has_free, &pool->lock)) {
    for (vv_db *db = pool->connections; db < pool->connections + pool->size; db++) {
      if (db->is_taken) continue;
      db->is_taken = true;
      pthread_mutex_unlock(&pool->lock);
      return db;
    }
  }
}

void vv_db_give_back(vv_db *db) {
  vv_db_pool *pool = db->pool;
  vv_arena_free(&db->results);
  pthread_mutex_lock(&pool->lock);
  db->is_taken = false;
  pthread_cond_signal(&pool->has_free);
  pthread_mutex_unlock(&pool->lock);
}

bool vv_db_pool_transact(vv_db_pool *pool, vv_db_work work, void *context, vv_error *error) {
  vv_db *db = vv_db_take(pool);
  bool is_committed = vv_db_transact(db, work, context, error);
  vv_db_give_back(db);
  return is_committed;
}

bool vv_db_is_url(const char *location) {
  return vv_text_starts(vv_text_of(location), "postgresql://") ||
         vv_text_starts(vv_text_of(location), "postgres://");
}

vv_db_pool *vv_db_pool_open(const char *location, size_t size, vv_error *error) {
  vv_db_pool *pool = vv_alloc(1, sizeof *pool);
  *pool = (vv_db_pool){.driver = vv_db_is_url(location) ? &vv_postgres_driver : &vv_sqlite_driver,
                       .location = strcpy(vv_alloc(strlen(location) + 1, 1), location),
                       .connections = vv_alloc(size, sizeof(vv_db)),
                       .size = size,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_free = PTHREAD_COND_INITIALIZER,
                       .writer = PTHREAD_MUTEX_INITIALIZER};
  for (size_t i = 0; i < size; i++) pool->connections[i].pool = pool;
  vv_db_load_statements(pool);
  if (vv_db_migrate(pool, error)) return pool;
  vv_db_pool_close(pool);
  return NULL;
}

void vv_db_pool_close(vv_db_pool *pool) {
  if (!pool) return;
  for (size_t i = 0; i < pool->size; i++) pool->driver->disconnect(&pool->connections[i]);
  VV_EACH (statement, &pool->statements) vv_vec_free(&statement->sql);
  vv_vec_free(&pool->statements);
  free(pool->connections);
  free(pool->location);
  free(pool);
}
