package io.mysqlqueue.internal.store;

/**
 * Server settings that shape an INSERT.
 *
 * @param maxPacket max_allowed_packet
 * @param idStep auto_increment_increment, which a cluster changes as nodes come and go
 */
public record ServerLimits(long maxPacket, int idStep) {

    /** Assumed until the server has been asked. */
    static final ServerLimits UNKNOWN = new ServerLimits(1 << 20, 1);
}
