// Prescribed motions, and the tables from which they are read.
#include <numbers>

#include "lissom/io/table/poses.hpp"
#include "scenes.hpp"
#include "support/near.hpp"

namespace lissom::testing {
namespace {

constexpr double pi = std::numbers::pi;

Quaternion about(const Vec3& axis, double angle) {
  const Vec3 part = std::sin(angle / 2) * axis;
  return {std::cos(angle / 2), part.x, part.y, part.z};
}

TEST(Quaternions, AgreeWithRodriguesUpToAHalfTurn) {
  for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, -1}, normalized({1, -2, 3})}) {
    for (const double angle : {0.0, 1e-9, 1.0, 2.5, pi - 1e-9}) {
      EXPECT_TRUE(is_near(rotation_of(about(axis, angle)), rotation(axis, angle)));
      EXPECT_THAT(quaternion_of(rotation(axis, angle)),
                  ::testing::Pointwise(::testing::DoubleNear(1e-14), about(axis, angle)));
    }
  }
}

TEST(Motion, TurnsThenFollowsItsRecordThenTranslates) {
  const Motion motion{.turn = Turn{{0, 0, 1}, {1, 0, 0}, Expression::parse("90*t")},
                      .recorded = {{0, {0, 0, 5}, about({1, 0, 0}, pi / 2)}},
                      .translate = {Expression::parse("10*t"), 0, 0}};
  EXPECT_TRUE(is_near(motion.at(1)({2, 0, 0}), {11, 0, 6}));
  EXPECT_NEAR(motion.degrees_between(1, 3), 180, 1e-12);
}

TEST(Motion, GoesEvenlyAndTheShortWayBetweenRowsAndRestsBeyondThem) {
  const Vec3 up{0, 0, 1};
  const Motion motion{.recorded = {{1, {}, about(up, 0)}, {3, {4, 0, 0}, about(up, 1.5 * pi)}}};
  EXPECT_TRUE(is_near(motion.at(1.5).shift, {1, 0, 0}));
  EXPECT_TRUE(is_near(motion.at(1.5).turn, rotation(up, -pi / 8)));
  EXPECT_TRUE(is_near(motion.at(0)({1, 0, 0}), {1, 0, 0}));
  EXPECT_TRUE(is_near(motion.at(9)({1, 0, 0}), {4, -1, 0}));
  EXPECT_NEAR(motion.degrees_between(0, 2), 45, 1e-12);
  EXPECT_NEAR(motion.degrees_between(2.5, 9), 22.5, 1e-12);
}

class Poses : public SceneTest {
 protected:
  std::vector<RecordedPose> read(const std::string& text, const PoseOptions& options = {}) {
    notes.clear();
    return read_poses(scratch.write("log.csv", text), options, notes);
  }

  std::string fault(const std::string& text, const PoseOptions& options = {}) {
    try {
      read(text, options);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }

  /// Two rows half a second apart, the second at (1.5, -2, 3) and turned by `turn`.
  void expect_move(const std::string& text, const Mat3& turn, const PoseOptions& options = {}) {
    SCOPED_TRACE(text);
    const std::vector<RecordedPose> rows = read(text, options);
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(rows[0].time, 0);
    EXPECT_NEAR(rows[1].time, 0.5, 1e-9);
    EXPECT_TRUE(is_near(rows[1].position, {1.5, -2, 3}));
    EXPECT_TRUE(is_near(rotation_of(rows[1].orientation), turn, 1e-6));
  }

  Notes notes;
};

TEST_F(Poses, AreReadAsSpreadsheetsSaveThem) {
  for (const char* text :
       {"t,x,y,z\n0,0,0,0\n0.5,1.5,-2,3",
        "\xEF\xBB\xBFsep=;\r\nTime;Z;Y;X\r\n0;0;0;0\r\n0,5;3;\u22122;1,5\r\n;;;\r\n",
        "Run 7,,,\nrate,9,,\n\n\"t\", \"x\",y,z\n[s],(m),m,-\n0,0,0,0\n# wait\n\"0,5\",\"1,5\",-2,3\nend\n",
        "# made by the tracker today\n# timestamp tx ty tz\n0  0\t0 0\r0.5 15e-1 -2 +3\r",
        ",Time (ms),pos_x,posY,z_pos,note\n0,0,0,0,0,\"a, \"\"b\"\"\nc\"\n1,500,1.500,-2,3\n",
        "0\t0\t0\t0\n0,5\t1,5\t-2\t3\n"}) {
    expect_move(text, Mat3::identity());
  }
  expect_move("t;x [mm];y [mm];z [mm]\n0;0;0;0\n0,5;1.500,0;-2.000;3 000\n", Mat3::identity(),
              {.length_scale = 1e-3});
}

TEST_F(Poses, CountStampsFromTheFirstRow) {
  for (const auto& [first, second] : {std::pair("1700000000.75", "1700000001.25"),
                                      {"1700000000750", "1700000001250"},
                                      {"1700000000750000001", "1700000001250000001"},
                                      {"12:59:59.75", "13:00:00.25"},
                                      {"2023-12-31T23:59:59.75Z", "2024-01-01 01:00:00.25+01:00"}}) {
    expect_move(fmt::format("stamp,x,y,z\n{},0,0,0\n{},1.5,-2,3\n", first, second), Mat3::identity());
    EXPECT_THAT(notes, ElementsAre(HasSubstr("span 0.5 s")));
  }
  expect_move("header.stamp.sec,header.stamp.nanosec,x,y,z\n7,750000000,0,0,0\n8,250000000,1.5,-2,3\n",
              Mat3::identity(), {.start = 7.75});
  expect_move("t,x,y,z\n100,0,0,0\n600,1.5,-2,3\n", Mat3::identity(), {.time_unit = "ms", .start = 100});
}

TEST_F(Poses, TakeEachKindOfOrientation) {
  // A third of a turn about (1, 1, 1), which is a quarter about x and then one about z.
  const Mat3 turn{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
  expect_move("t,x,y,z,roll,pitch,yaw\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,90,0,90\n", turn, {.degrees = true});
  expect_move("t,x,y,z,Yaw_deg,Roll (\xB0)\n0,0,0,0,0,0\n0.5,1.5,-2,3,90,90\n", turn);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("no column for pitch")));
  expect_move("t,x,y,z,rx,ry,rz\n0,0,0,0,0,0,0\n0.5,1.5,-2,3,1.2091996,1.2091996,1.2091996\n", turn);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("a rotation vector in radians")));

  const Mat3 about_z = rotation({0, 0, 1}, 2 * std::atan2(0.6, 0.8));
  const std::string rows = "0,0,0,0,0,0,0,1,9\n0.5,1.5,-2,3,0,0,0.6,0.8,9\n";
  expect_move(
      "%time,pose.position.x,pose.position.y,pose.position.z,pose.orientation.x,pose.orientation.y,"
      "pose.orientation.z,pose.orientation.w,wrench.force.x\n" +
          rows,
      about_z);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("left 1 column unread: \"wrench.force.x\"")));
  expect_move(rows, about_z,
              {.columns = {{"t", "1"},
                           {"x", "2"},
                           {"y", "3"},
                           {"z", "4"},
                           {"qx", "5"},
                           {"qy", "6"},
                           {"qz", "7"},
                           {"qw", "8"}}});
}

TEST_F(Poses, ThatAreAmbiguousOrBrokenAreRefusedWithTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"# log\n0,0,0,0,0,0,0,1\n1,0,0,0,0,0,0,1\n", "log.csv:2: without a header"},
      {"t,x,qx,qy,qz\n0,0,0,0,0\n", ":1: the quaternion lacks qw"},
      {"t,qw,qx,qy,qz\n0,1,0,0,0\n1,0,0,0,0\n", ":3: the quaternion has length 0"},
      {"t,x,pos_x\n0,0,0\n", "both column \"x\" and column \"pos_x\""},
      {"t,rot_x\n0,0\n", "an Euler angle or part of a rotation vector"},
      {"t,yaw\n0,0\n1,45\n", ":3: an angle of 45"},
      {"t,x (mm)\n0,0\n", "'length_scale: 0.001'"},
      {"t,x\n0,0\n2,1\n1,2\n", ":4: the time falls from 2 to 1"},
      {"t,x,y\n0,nan,0\n1,0,0\n", ":2: column \"x\" holds \"nan\""},
      {"t,x,y\n0,0,0\n#DIV/0!,0,0\n", ":3: column \"t\" holds \"#DIV/0!\""},
      {"t,x,y\n0,0,0\n1,0\n", ":3: column \"y\" holds nothing"},
      {"t,x\n0,0\n0,5,1,5\n", ":3: this row has 4 cells"},
      {"t;x\n0;0\n1;1,500\n", ":3: the comma in \"1,500\""},
      {"frame,x\n0,0\n", "'columns: {t: 1}'"},
      {"t,load\n0,0\n", "name those of the pose"},
      {"t,x\n", "no row has two numbers"},
      {"PK\x03\x04", "save the table as CSV"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(fault(text), HasSubstr(message));
  EXPECT_THAT(fault("t,x\n0,0\n", {.columns = {{"y", "height"}}}), HasSubstr("no column \"height\" for y"));
}

TEST_F(Poses, KeepTheLastRowOfATime) {
  expect_move("t,x,y,z\n0,0,0,0\n0.5,9,9,9\n0.5,1.5,-2,3\n", Mat3::identity());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("dropped 1 row")));
}

TEST_F(Poses, MoveAColliderOutrightOrFromWhereItIsPlaced) {
  scratch.write("log.csv", "t,x,y,z,roll,pitch,yaw (deg)\n0,7,7,7,0,0,30\n0.08,7,7,8,0,0,120\n");
  Texts changes{"contact={colliders: [{kind: capsule, from: [4, 0, 0], to: [6, 0, 0], radius: 0.1}]}",
                "contact.colliders.0.motion.path=log.csv"};
  const Scene outright = load(beam, changes);
  EXPECT_TRUE(
      is_near(outright.model.contact.colliders[0].pose_at(0.08)({2, 0, 0}), {6, 7 + std::sqrt(3), 8}));
  EXPECT_THAT(outright.notes, ElementsAre(HasSubstr("the record ends at t = 0.08 and the run at 0.1")));

  changes.emplace_back("contact.colliders.0.motion.relative=true");
  const Collider rod = load(beam, changes).model.contact.colliders[0];
  for (const double share : {0.0, 0.3713, 1.0}) {
    const Vec3 end{5 + std::cos(share * pi / 2), std::sin(share * pi / 2), share};
    EXPECT_TRUE(is_near(rod.pose_at(0.08 * share)(rod.end), end, 5 * 3e-6));
  }
  changes.emplace_back("contact.colliders.0.motion.translate=[1/t, 0, 0]");
  EXPECT_THAT(refusal(beam, changes), HasSubstr("'1/t' is not finite at t = 0"));
}

}  // namespace
}  // namespace lissom::testing
