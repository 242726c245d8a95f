package io.mysqlqueue.bridge.ecos;

import org.jspecify.annotations.Nullable;

/** Converts between Java values and the format of PHP's {@code serialize()}, in which ECOS keeps a task's params. */
public final class PhpParams {
    /** As deep as a task's body may nest. */
    static final int DEEPEST = 64;

    /** In bytes, with every reference counted as a copy of what it refers to. */
    static final int LARGEST = 16 << 20;

    private PhpParams() {}

    /**
     * Reads a value as {@code unserialize()} would, but loads and instantiates no class.
     *
     * <p>An array whose keys count up from 0 becomes a List, and any other a Map with String keys. An object becomes
     * the Map that PHP's {@code (array)} cast gives. A string becomes a String if it is UTF-8, and bytes otherwise. An
     * int becomes an Integer if it fits, and a Long otherwise.
     *
     * @throws IllegalArgumentException naming the fault and its offset, if the value is corrupt, contains itself, nests
     *     deeper than 64 levels, or is larger than 16 MiB once its references are expanded
     */
    public static @Nullable Object read(byte[] serialized) {
        return new PhpReader(serialized).read();
    }

    /**
     * Writes a value for {@code unserialize()}. The result is valid UTF-8 without four-byte characters, whatever the
     * value holds, so a utf8mb3 column keeps it intact. It never names a class.
     *
     * @throws IllegalArgumentException if a part has no form in PHP, or the value is too deep or too large
     */
    public static byte[] write(@Nullable Object value) {
        return new PhpWriter().write(value);
    }
}
