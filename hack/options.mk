# What Sluice knows of each Flink release. It is read from the jars that Flink publishes for PyFlink.
OPTIONS_VERSIONS := 1.15.4 1.16.3 1.17.2 1.18.1 1.19.0 1.20.0 2.0.0 2.1.0 2.2.0 2.3.0
OPTIONS_JARS := $(OPTIONS_VERSIONS:%=$(CACHE)/flink-jars-%)
# Releases before 1.18 need these flags on Java 17.
OPTIONS_JAVA := java -XX:TieredStopAtLevel=1 -Dlog4j2.level=OFF \
	--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED

$(CACHE)/flink-jars-%:
	rm -rf $@.new
	python3 -m pip install -q --no-deps --no-compile --target $@.new apache-flink-libraries==$*
	mv $@.new/pyflink $@ && rm -rf $@.new

.PHONY: flink-options
flink-options: $(OPTIONS_JARS) ## Write the catalogue of Flink's keys, and the list of its jars, from its distributions
	set -e; for version in $(OPTIONS_VERSIONS); do \
		$(OPTIONS_JAVA) hack/flinkoptions/Options.java $(CACHE)/flink-jars-$$version > $(CACHE)/flink-options.txt; \
		mv $(CACHE)/flink-options.txt internal/flink/options/data/$${version%.*}.txt; \
		$(OPTIONS_JAVA) hack/flinkoptions/Contents.java $(CACHE)/flink-jars-$$version > $(CACHE)/flink-options.txt; \
		mv $(CACHE)/flink-options.txt internal/flink/image/data/$${version%.*}.txt; \
	done

.PHONY: flink-limits
flink-limits: $(OPTIONS_JARS) ## Run jobs on each Flink release to find the values that it refuses
	set -e; for version in $(OPTIONS_VERSIONS); do \
		mkdir -p $(CACHE)/flink-limits; \
		$(OPTIONS_JAVA) -Djava.io.tmpdir=$(CACHE)/flink-limits -cp "$(CACHE)/flink-jars-$$version/lib/*" \
			hack/flinkoptions/Limits.java keys internal/flink/options/data/$${version%.*}.txt > $(CACHE)/flink-limits/out; \
		mv $(CACHE)/flink-limits/out internal/flink/options/limits/$${version%.*}.txt; \
		rm -rf $(CACHE)/flink-limits; \
	done

# PyFlink's start scripts are in a package of their own, whose wheels are each for a few releases of Python.
$(CACHE)/flink-home-%: | $(CACHE)/flink-jars-%
	rm -rf $@.new $@.pip
	python3 -m pip install -q --no-deps --no-compile --target $@.pip --only-binary :all: \
		--python-version $(if $(filter 1.%,$*),3.8,3.11) apache-flink==$*
	mkdir $@.new && cp -rl $|/bin $|/lib $@.new && cp -rn $@.pip/pyflink/bin $@.new && chmod +x $@.new/bin/*.sh
	mv $@.new $@ && rm -rf $@.pip

# The releases before 1.18 do not run on Java 17.
$(CACHE)/java-11:
	micromamba create -y -q -p $@ -c conda-forge --no-deps openjdk=11 libzlib

RELEASES ?= $(OPTIONS_VERSIONS)
RELEASE_HOMES = $(RELEASES:%=$(CACHE)/flink-home-%)

.PHONY: test-releases
test-releases: $(RELEASE_HOMES) $(CACHE)/java-11 envtest ## Run rendered clusters and the REST contract on each Flink release (RELEASES=2.3.0)
	$(WITH_ENVTEST) SLUICE_FLINK_HOMES=$(subst $() ,:,$(RELEASE_HOMES)) SLUICE_JAVA_11=$(CACHE)/java-11/lib/jvm \
		go test -vet=off -count 1 -timeout 0 -tags $(TAGS),flink -v -run '$(RUN)' ./internal/flink/releases
