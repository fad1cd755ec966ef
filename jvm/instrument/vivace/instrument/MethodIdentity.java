package vivace.instrument;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** A method as traces and rules name it. */
final class MethodIdentity {
  /** How much of the descriptor a name shows. Each method takes the first that is unique. */
  private enum Detail {
    NONE,
    SIMPLE_PARAMETERS,
    QUALIFIED_PARAMETERS,
    RETURN_TYPE
  }

  final MethodNode node;
  final String nameInClass;
  final String sliceName;
  final String signature;
  final List<String> annotations = new ArrayList<>();

  private MethodIdentity(ClassNode owner, MethodNode node, Detail detail) {
    String prefix = owner.name.replace('/', '.') + '.';
    this.node = node;
    nameInClass = describe(node, detail);
    sliceName = prefix + nameInClass;
    signature = prefix + describe(node, Detail.SIMPLE_PARAMETERS);
    addAnnotations(owner.visibleAnnotations);
    addAnnotations(owner.invisibleAnnotations);
    addAnnotations(node.visibleAnnotations);
    addAnnotations(node.invisibleAnnotations);
  }

  /** The methods of a class, without those that the compiler made only to forward a call. */
  static List<MethodIdentity> allOf(ClassNode owner) {
    List<MethodIdentity> named = new ArrayList<>();
    List<MethodNode> unnamed = new ArrayList<>();
    for (MethodNode method : owner.methods) {
      if (!TrivialMethods.isGeneratedForwarder(method)) {
        unnamed.add(method);
      }
    }
    for (Detail detail : Detail.values()) {
      Map<String, Boolean> shared = new HashMap<>();
      for (MethodNode method : unnamed) {
        String name = describe(method, detail);
        shared.put(name, shared.containsKey(name));
      }
      List<MethodNode> ambiguous = new ArrayList<>();
      for (MethodNode method : unnamed) {
        if (shared.get(describe(method, detail))) {
          ambiguous.add(method);
        } else {
          named.add(new MethodIdentity(owner, method, detail));
        }
      }
      unnamed = ambiguous;
    }
    return named;
  }

  private static String describe(MethodNode method, Detail detail) {
    if (detail == Detail.NONE) {
      return method.name;
    }
    StringBuilder text = new StringBuilder(method.name).append('(');
    String separator = "";
    for (Type parameter : Type.getArgumentTypes(method.desc)) {
      String type = parameter.getClassName();
      int start = detail == Detail.SIMPLE_PARAMETERS ? type.lastIndexOf('.') + 1 : 0;
      text.append(separator).append(type.substring(start));
      separator = ",";
    }
    text.append(')');
    if (detail == Detail.RETURN_TYPE) {
      text.append(':').append(Type.getReturnType(method.desc).getClassName());
    }
    return text.toString();
  }

  private void addAnnotations(List<AnnotationNode> nodes) {
    if (nodes != null) {
      for (AnnotationNode annotation : nodes) {
        annotations.add(Type.getType(annotation.desc).getClassName());
      }
    }
  }
}
