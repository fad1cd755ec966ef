package vivace.runtime;

/**
 * Maps pairs of string constants, by identity, to the SDK's ids. The JIT compiles a lookup into
 * every hot method, where ConcurrentHashMap's larger code slows startup by several percent.
 *
 * <p>Threads may race and lose an entry. That only makes someone register the name again, and the
 * SDK answers with the same id.
 */
final class NameIds {
  private static final class Entry {
    final String owner;
    final String name;
    final int id;
    final Entry next;

    Entry(String owner, String name, int id, Entry next) {
      this.owner = owner;
      this.name = name;
      this.id = id;
      this.next = next;
    }
  }

  private static Entry[] buckets = new Entry[1 << 13];
  private static int size;

  private NameIds() {}

  /** 0 if the name is new. */
  static int find(String owner, String name) {
    Entry[] table = buckets;
    Entry entry = table[indexOf(table, owner, name)];
    while (entry != null && (entry.name != name || entry.owner != owner)) {
      entry = entry.next;
    }
    return entry == null ? 0 : entry.id;
  }

  static void add(String owner, String name, int id) {
    insert(++size > buckets.length ? grow() : buckets, owner, name, id);
  }

  private static Entry[] grow() {
    Entry[] larger = new Entry[4 * buckets.length];
    for (Entry first : buckets) {
      for (Entry entry = first; entry != null; entry = entry.next) {
        insert(larger, entry.owner, entry.name, entry.id);
      }
    }
    buckets = larger;
    return larger;
  }

  private static int indexOf(Entry[] table, String owner, String name) {
    return (System.identityHashCode(owner) + System.identityHashCode(name)) & (table.length - 1);
  }

  private static void insert(Entry[] table, String owner, String name, int id) {
    int index = indexOf(table, owner, name);
    table[index] = new Entry(owner, name, id, table[index]);
  }
}
