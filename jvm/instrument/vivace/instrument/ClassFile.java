package vivace.instrument;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;

/** Reads and writes one class through ASM. Corrupt bytes throw some RuntimeException. */
final class ClassFile {
  private static final int MAGIC = 0xcafebabe;
  private static final int VERSION_OFFSET = 4;
  private static final int CLASS_CONSTANT = 7;
  private static final int MAX_BYTES = 64 << 20;

  /** The format has not changed between Java 17 and this one, Java 27. */
  private static final int NEWEST_VERSION = 71;

  private final int version;
  private final ClassReader reader;

  ClassFile(byte[] bytes) {
    ByteBuffer copy = ByteBuffer.wrap(bytes.clone());
    if (copy.getInt(0) != MAGIC) {
      throw new IllegalArgumentException("wrong magic number");
    }
    version = copy.getInt(VERSION_OFFSET);
    // ASM refuses any version that is newer than itself, and distributions ship an old ASM.
    copy.putInt(VERSION_OFFSET, Math.min(majorVersion(), Opcodes.V17));
    reader = hasKnownVersion() ? new ClassReader(copy.array()) : null;
  }

  static byte[] readBytes(InputStream input) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    byte[] block = new byte[8192];
    for (int size = input.read(block); size >= 0; size = input.read(block)) {
      bytes.write(block, 0, size);
      if (bytes.size() > MAX_BYTES) {
        throw new IOException("a class holds at most 64 MiB");
      }
    }
    return bytes.toByteArray();
  }

  int majorVersion() {
    return version & 0xffff;
  }

  boolean hasKnownVersion() {
    return majorVersion() <= NEWEST_VERSION;
  }

  String name() {
    return reader.getClassName().replace('/', '.');
  }

  boolean refersTo(String className) {
    char[] scratch = new char[reader.getMaxStringLength()];
    for (int item = 1; item < reader.getItemCount(); item++) {
      int offset = reader.getItem(item); // 0 for the second half of a long or a double
      if (offset > 0
          && reader.readByte(offset - 1) == CLASS_CONSTANT
          && className.equals(reader.readUTF8(offset, scratch))) {
        return true;
      }
    }
    return false;
  }

  ClassNode parse(int options) {
    ClassNode node = new ClassNode();
    reader.accept(node, options);
    node.version = version;
    return node;
  }

  /** Keeps the constant pool in place, so that attributes which ASM does not know stay valid. */
  byte[] write(ClassNode node) {
    node.version = Math.min(majorVersion(), Opcodes.V17); // long jumps make ASM read it again
    ClassWriter writer = new ClassWriter(reader, 0);
    node.accept(writer);
    return ByteBuffer.wrap(writer.toByteArray()).putInt(VERSION_OFFSET, version).array();
  }
}
