// Recommend MODEL USER [ITEM...]: maps a saved model into memory, adds the user's latest items, and
// prints the five best that they have not had. It calls lorank through JNA.
//
//     java -cp /usr/share/java/jna.jar -Djna.library.path=FOLDER_OF_LIBLORANK Recommend.java MODEL USER
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Map;

public class Recommend {
  static final int EVENTS = 100, ID_SIZE = 64, LENGTH = 5;

  public interface Lorank extends Library {
    long lorank_recommender_size(int events, int users, int items, int idSize, int rank);

    int lorank_recommender_open(Pointer shop, long size, int events, int users, int items,
        int idSize, int rank, ByteBuffer image, long imageSize, byte[] saved, long savedSize);

    int lorank_recommender_add(Pointer shop, String user, String item, double time, float value);

    int lorank_recommender_top(
        Pointer shop, String user, int keepSeen, int count, Pointer ids, int idSize, float[] scores);

    String lorank_recommender_reason(Pointer shop);
  }

  static final Lorank lorank =
      Native.load("lorank", Lorank.class, Map.of(Library.OPTION_STRING_ENCODING, "UTF-8"));

  // One user, and rank 0 as it learns nothing. The rest is for a model of any rank.
  static final Memory shop =
      new Memory(lorank.lorank_recommender_size(EVENTS, 1, EVENTS, ID_SIZE, 0) + 32 * 1024);

  static void check(int status) {
    if (status == 0) return;
    System.err.println(lorank.lorank_recommender_reason(shop));
    System.exit(1);
  }

  public static void main(String[] arguments) throws IOException {
    FileChannel file = FileChannel.open(Path.of(arguments[0]));
    ByteBuffer image = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
    check(lorank.lorank_recommender_open(
        shop, shop.size(), EVENTS, 1, EVENTS, ID_SIZE, 0, image, image.capacity(), null, 0));
    String user = arguments[1];
    for (int time = 2; time < arguments.length; time++) {
      check(lorank.lorank_recommender_add(shop, user, arguments[time], time, 1));
    }

    Memory ids = new Memory(LENGTH * ID_SIZE);
    float[] scores = new float[LENGTH];
    check(lorank.lorank_recommender_top(shop, user, 0, LENGTH, ids, ID_SIZE, scores));
    for (int place = 0; place < LENGTH && ids.getByte(place * ID_SIZE) != 0; place++) {
      System.out.println(ids.getString(place * ID_SIZE, "UTF-8") + "\t" + scores[place]);
    }
    Reference.reachabilityFence(image); // The recommender points into it.
  }
}
