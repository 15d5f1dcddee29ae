# The toolbox's classes are committed, so that building Sluice needs only Go. They are compiled against one release of
# Flink and for Java 8, and run with all the others.
TOOLBOX_FLINK := $(CACHE)/flink-1.20.0

.PHONY: toolbox
toolbox: $(TOOLBOX_FLINK) ## Compile the toolbox's embedded classes, which needs a JDK 17
	rm -rf internal/toolbox/classes
	javac --release 8 -g:source,lines -proc:none -Xlint:all -Werror -classpath '$(TOOLBOX_FLINK)/lib/*' \
		-d internal/toolbox/classes internal/toolbox/java/*.java

.PHONY: verify-toolbox
verify-toolbox: toolbox ## Fail if the embedded classes do not match their source
	@test -z "$$(git status --porcelain internal/toolbox/classes)" || { echo "Commit what make toolbox writes."; exit 1; }
