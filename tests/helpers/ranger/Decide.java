import com.fasterxml.jackson.databind.JsonNode;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.ranger.authorization.hadoop.config.RangerPluginConfig;
import org.apache.ranger.authorization.utils.JsonUtils;
import org.apache.ranger.plugin.model.RangerPolicy;
import org.apache.ranger.plugin.policyengine.*;
import org.apache.ranger.plugin.util.*;

/** Answers with Ranger's own engine: it reads a line of policies, then a line of requests, and prints a line. */
public class Decide {
  private static final List<String> LEVELS = List.of("database", "table", "column");

  public static void main(String[] arguments) throws Exception {
    var config = new RangerPluginConfig("hive", "lake", "test", null, null, null);
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      var engine =
          new RangerPolicyEngineImpl(
              JsonUtils.jsonToObject(line, ServicePolicies.class),
              new RangerPluginContext(config),
              JsonUtils.jsonToObject(line, RangerRoles.class));
      List<Object> answers = new ArrayList<>();
      for (JsonNode asked : JsonUtils.getMapper().readTree(in.readLine())) answers.add(answer(engine, asked));
      System.out.println(JsonUtils.getMapper().writeValueAsString(answers));
    }
  }

  private static Object answer(RangerPolicyEngine engine, JsonNode asked) {
    var resource = new RangerAccessResourceImpl();
    for (int at = 0; at < asked.get("path").size(); at++) resource.setValue(LEVELS.get(at), asked.get("path").get(at).asText());
    resource.setOwnerUser(asked.get("owner").asText());
    Set<String> groups = new HashSet<>();
    asked.get("groups").forEach(group -> groups.add(group.asText()));
    String access = asked.get("access").asText();
    int kind = List.of("mask", "filter").indexOf(access) + 1;
    var request = new RangerAccessRequestImpl(resource, kind > 0 ? "select" : access, asked.get("user").asText(), groups, null);
    request.setAccessTime(new Date(asked.get("time").asLong()));
    RangerAccessResult result = engine.evaluatePolicies(request, kind, null);
    if (kind == RangerPolicy.POLICY_TYPE_ACCESS) return result.getIsAllowed();
    if (kind == RangerPolicy.POLICY_TYPE_ROWFILTER) return result.getFilterExpr() == null ? "" : " " + result.getFilterExpr();
    return result.getMaskType() == null ? "" : result.getMaskType() + " " + Objects.toString(result.getMaskedValue(), "");
  }
}
