#include "sdk/link.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

vv_link *vv_link_create(void) {
  vv_link *link = calloc(1, sizeof *link);
  if (link) link->client.socket = link->client.inbox.passed_fd = -1;
  return link;
}

static ino_t inode_of_socket(int fd) {
  struct stat status;
  return fstat(fd, &status) || !S_ISSOCK(status.st_mode) ? 0 : status.st_ino;
}

void vv_link_connect(vv_link *link, const vv_client *client) {
  link->client = *client;
  link->inode = inode_of_socket(client->socket);
}

static bool has_its_socket(const vv_link *link) {
  return link->inode && inode_of_socket(link->client.socket) == link->inode;
}

bool vv_link_is_open(vv_link *link) {
  if (!atomic_load(&link->is_closed) && !has_its_socket(link)) atomic_store(&link->is_closed, true);
  return !atomic_load(&link->is_closed);
}

// The descriptor stays, since other threads may be about to use it.
bool vv_link_hang_up(vv_link *link) {
  atomic_store(&link->is_closed, true);
  return has_its_socket(link) && !shutdown(link->client.socket, SHUT_RDWR);
}

bool vv_link_try_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                      unsigned flags) {
  return !arguments->failed && vv_link_is_open(link) &&
         vv_client_call(&link->client, call, vv_proto_written(arguments), fd, flags);
}

bool vv_link_call(vv_link *link, vv_call call, const vv_proto_writer *arguments, int fd,
                  unsigned flags) {
  if (!link->client.methods[call] || arguments->failed) return false;
  if (vv_link_try_call(link, call, arguments, fd, flags)) return true;
  if (!(flags & VV_WITHOUT_WAITING)) vv_link_hang_up(link);
  return false;
}

void vv_link_call_with(vv_link *link, vv_call call, uint32_t field, uint64_t value) {
  uint8_t memory[16];
  vv_proto_writer arguments = vv_proto_into(memory, sizeof memory);
  vv_put_varint(&arguments, field, value);
  vv_link_call(link, call, &arguments, -1, 0);
}

void vv_link_free_if_unused(vv_link *link) {
  if (!link->is_given_up || link->channels) return;
  if (!has_its_socket(link)) link->client.socket = -1;
  vv_client_close(&link->client);
  vv_shared_memory_unmap(&link->pool.memory);
  free(link);
}

void vv_link_give_up(vv_link *link) {
  vv_link_hang_up(link);
  link->is_given_up = true;
  vv_link_free_if_unused(link);
}

void vv_link_disown(vv_link *link) {
  atomic_store(&link->is_closed, true);
  if (has_its_socket(link)) close(link->client.socket);
  link->inode = 0;
  if (!link->pool.memory.start) return;
  (void)!mmap(link->pool.memory.start, link->pool.memory.size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}
