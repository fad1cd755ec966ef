package vivace.runtime;

/**
 * Maps string constants, by identity, to the SDK's ids. The JIT compiles a lookup into every hot
 * method, where ConcurrentHashMap's larger code slows startup by several percent.
 *
 * <p>Threads may race and lose an entry. That only makes someone register the name again, and the
 * SDK answers with the same id.
 */
final class NameIds {
  private static final class Entry {
    final String name;
    final int id;
    final Entry next;

    Entry(String name, int id, Entry next) {
      this.name = name;
      this.id = id;
      this.next = next;
    }
  }

  private static Entry[] buckets = new Entry[1 << 13];
  private static int size;

  private NameIds() {}

  /** 0 if the name is new. */
  static int find(String name) {
    Entry[] table = buckets;
    Entry entry = table[name.hashCode() & (table.length - 1)];
    while (entry != null && entry.name != name) {
      entry = entry.next;
    }
    return entry == null ? 0 : entry.id;
  }

  static void add(String name, int id) {
    if (id != 0) {
      insert(++size > buckets.length ? grow() : buckets, name, id);
    }
  }

  private static Entry[] grow() {
    Entry[] larger = new Entry[4 * buckets.length];
    for (Entry first : buckets) {
      for (Entry entry = first; entry != null; entry = entry.next) {
        insert(larger, entry.name, entry.id);
      }
    }
    buckets = larger;
    return larger;
  }

  private static void insert(Entry[] table, String name, int id) {
    int index = name.hashCode() & (table.length - 1);
    table[index] = new Entry(name, id, table[index]);
  }
}
