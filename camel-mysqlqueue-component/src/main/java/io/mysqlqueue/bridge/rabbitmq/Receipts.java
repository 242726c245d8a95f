package io.mysqlqueue.bridge.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.support.LRUCacheFactory;
import org.springframework.amqp.rabbit.connection.ChannelProxy;

/** Makes the dedup keys by which a message that was stored, but not acked, is known when it comes again. */
final class Receipts {
    private static final int REMEMBERED = 10_000;

    private final String source;
    private final Map<String, Channel> channelByReceipt = LRUCacheFactory.newLRUCache(REMEMBERED);

    Receipts(String source) {
        this.source = source;
    }

    /** Returns a key that no other delivery shares. It still makes the bridge's own retries safe. */
    static String unique() {
        return "rabbitmq:" + UUID.randomUUID();
    }

    /** Publishers reuse ids, so the key covers the whole message. Without an id, equal messages are too common. */
    String of(Delivery delivery, Channel channel) throws IOException, NoSuchAlgorithmException {
        BasicProperties properties = delivery.getProperties();
        if (properties.getMessageId() == null || properties.getMessageId().isEmpty()) {
            return unique();
        }
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update(String.join(
                        "\0",
                        source,
                        delivery.getEnvelope().getExchange(),
                        delivery.getEnvelope().getRoutingKey(),
                        "")
                .getBytes(UTF_8));
        digest.update(properties
                .builder()
                .headers(AmqpHeaders.sent(properties))
                .build()
                .toFrame(0, delivery.getBody().length)
                .getPayload());
        String receipt = "rabbitmq:" + HexFormat.of().formatHex(digest.digest(delivery.getBody()));
        // Spring's proxy outlives a broken channel, and may open another.
        Channel earlier = channelByReceipt.put(
                receipt,
                channel instanceof ChannelProxy proxy
                        ? requireNonNullElse(proxy.getTargetChannel(), channel)
                        : channel);
        // The bridge never nacks, so a message comes again only once the channel that had it has closed.
        boolean twin =
                earlier != null && (earlier.isOpen() || !delivery.getEnvelope().isRedeliver());
        return twin ? unique() : receipt;
    }
}
