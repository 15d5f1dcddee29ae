# The toolbox's classes are committed, so that building Sluice needs only Go. They are compiled against one release of
# Flink and for Java 8, and run with all the others.
TOOLBOX_FLINK := $(CACHE)/flink-1.20.0

# compile_toolbox writes the classes into a folder.
define compile_toolbox
rm -rf $(1)
javac --release 8 -g:source,lines -proc:none -Xlint:all -Werror -classpath '$(TOOLBOX_FLINK)/lib/*' \
	-d $(1) internal/toolbox/java/*.java
endef

.PHONY: toolbox
toolbox: $(TOOLBOX_FLINK) ## Compile the toolbox's embedded classes, which needs a JDK 17
	$(call compile_toolbox,internal/toolbox/classes)

# It leaves the embedded classes alone, since another build may be reading them.
.PHONY: verify-toolbox
verify-toolbox: $(TOOLBOX_FLINK) ## Fail if the embedded classes do not match their source
	$(call compile_toolbox,$(BIN)/toolbox-classes)
	@diff -rq $(BIN)/toolbox-classes internal/toolbox/classes || { echo "Commit what make toolbox writes."; exit 1; }
