package io.mysqlqueue;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayersTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.mysqlqueue");

    @Test
    void eachPackageDependsOnlyOnThoseBelowIt() {
        List<String> fromTop = Stream.of(
                        "boot", "bridge", "camel", "internal.engine", "internal.store", "internal.rules", "api")
                .map(name -> "io.mysqlqueue." + name + "..")
                .toList();
        for (int layer = 2; layer < fromTop.size(); layer++) {
            forbid(fromTop.get(layer), fromTop.subList(0, layer).toArray(String[]::new));
        }
    }

    @Test
    void bridgesAndAutoConfigurationUseOnlyWhatApplicationsCan() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.mysqlqueue.camel..", "io.mysqlqueue.internal..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.mysqlqueue.internal..")
                .check(CLASSES);
    }

    @Test
    void camelStaysAtTheEdge() {
        forbid("io.mysqlqueue.internal..", "org.apache.camel..");
        forbid("io.mysqlqueue.api..", "org.apache.camel..");
    }

    @Test
    void onlyTheStoreRunsSql() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.mysqlqueue.camel..", "io.mysqlqueue.internal.engine..", "io.mysqlqueue.internal.rules..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.sql\\.(Connection|.*Statement|ResultSet)|org\\.springframework\\.jdbc\\.core\\..*")
                .check(CLASSES);
    }

    @Test
    void nothingUsesJavaSerialization() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.io\\.Object(In|Out)putStream")
                .check(CLASSES);
    }

    private static void forbid(String from, String... to) {
        noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(to)
                .check(CLASSES);
    }
}
