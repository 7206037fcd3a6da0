// Recommend MODEL USER: maps a saved model into memory and prints the user's five best items.
//
//     java -cp /usr/share/java/jna.jar -Djna.library.path=FOLDER_OF_LIBLORANK Recommend.java MODEL USER
//
// It calls lorank through JNA, on a 64-bit target. Java has no macros, so the library is asked how
// much scratch it needs. A struct that starts with `size` is declared only as far as it is used,
// and padded to its size in tests/abi/baseline.txt. Later releases accept that size too.
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.Structure.FieldOrder;
import com.sun.jna.ptr.IntByReference;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

public class Recommend {
  static final int OK = 0, SHORT_BUFFER = 4, ITEMS = 0, USERS = 1, BEST_ISA = 0, LIST_LENGTH = 5;

  @FieldOrder({"status", "index", "needed", "reason"})
  public static class Problem extends Structure {
    public int status, index;
    public long needed;
    public byte[] reason = new byte[112];
  }

  @FieldOrder({"bytes", "size"})
  public static class Text extends Structure {
    public Pointer bytes;
    public int size;

    public static class Value extends Text implements Structure.ByValue {}
  }

  @FieldOrder({"size", "rest"})
  public static class Model extends Structure {
    public int size = 360;
    public long[] rest = new long[44];
  }

  @FieldOrder({"size", "count", "users", "rest"})
  public static class Query extends Structure {
    public int size = 104, count = 1;
    public IntByReference users = new IntByReference();
    public long[] rest = new long[11];
  }

  @FieldOrder({"capacity", "rows", "scores", "counts"})
  public static class List extends Structure {
    public int capacity = LIST_LENGTH;
    public Pointer rows = new Memory(4 * LIST_LENGTH), scores = new Memory(4 * LIST_LENGTH);
    public IntByReference counts = new IntByReference();
  }

  @FieldOrder({"scratch", "scratchSize", "executor", "shards"})
  public static class Workspace extends Structure {
    public Pointer scratch;
    public long scratchSize;
    public Pointer executor, shards;
  }

  public interface Lorank extends Library {
    int lorank_model_open(Model model, ByteBuffer image, long size, int isa, Problem error);

    int lorank_model_find(Model model, int side, Text.Value id, IntByReference row, Problem error);

    int lorank_model_top(Model model, Query query, List list, Workspace workspace, Problem error);

    int lorank_model_name(Model model, int side, int row, Text id, Text label, Problem error);
  }

  static final Problem problem = new Problem();

  static void check(int status) {
    if (status == OK) return;
    System.err.println(Native.toString(problem.reason));
    System.exit(1);
  }

  public static void main(String[] arguments) throws IOException {
    Lorank lorank = Native.load("lorank", Lorank.class);
    FileChannel file = FileChannel.open(Path.of(arguments[0]));
    ByteBuffer image = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
    Model model = new Model();
    check(lorank.lorank_model_open(model, image, image.capacity(), BEST_ISA, problem));

    byte[] name = arguments[1].getBytes(UTF_8);
    Text.Value user = new Text.Value();
    user.bytes = new Memory(name.length + 1);
    user.bytes.write(0, name, 0, name.length);
    user.size = name.length;
    Query query = new Query();
    check(lorank.lorank_model_find(model, USERS, user, query.users, problem));

    List list = new List();
    Workspace workspace = new Workspace();
    int status = lorank.lorank_model_top(model, query, list, workspace, problem);
    if (status == SHORT_BUFFER) {
      workspace.scratch = new Memory(problem.needed);
      workspace.scratchSize = problem.needed;
      status = lorank.lorank_model_top(model, query, list, workspace, problem);
    }
    check(status);

    for (int place = 0; place < list.counts.getValue(); place++) {
      Text id = new Text();
      check(lorank.lorank_model_name(model, ITEMS, list.rows.getInt(4 * place), id, null, problem));
      String text = id.size == 0 ? "" : new String(id.bytes.getByteArray(0, id.size), UTF_8);
      System.out.println(text + "\t" + list.scores.getFloat(4 * place));
    }
    Reference.reachabilityFence(image); // The model points into it.
  }
}
